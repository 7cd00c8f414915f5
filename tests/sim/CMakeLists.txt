add_library(sim_world STATIC computer_drivers.cpp computer_processes.cpp disk.cpp internet.cpp outside.cpp world.cpp)
target_link_libraries(sim_world PUBLIC engine)
target_compile_options(sim_world PRIVATE -O1)

holdfast_test(sim_test SOURCES chaos_test.cpp control_test.cpp extras_test.cpp manager_test.cpp placement_test.cpp project_test.cpp recovery_test.cpp PRIVATE sim_world)
target_sources(sim_test PRIVATE own_programs_test.cpp preferences_test.cpp)
