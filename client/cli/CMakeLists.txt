holdfast_library(cli
    SOURCES browser.cpp client.cpp config.cpp doctor.cpp jobs.cpp launch.cpp local.cpp names.cpp past.cpp progress.cpp
        show.cpp status.cpp steer.cpp submission.cpp terminal.cpp wording.cpp
    PUBLIC http PRIVATE project)
holdfast_program(holdfast SOURCES main.cpp PRIVATE cli manual run CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 takes three times as long to optimise
target_sources(cli PRIVATE check.cpp)
target_link_libraries(cli PRIVATE host store task)
target_sources(cli PRIVATE moving.cpp)
target_link_libraries(cli PRIVATE migrate)
