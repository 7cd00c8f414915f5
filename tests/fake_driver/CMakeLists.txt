set(CMAKE_UNITY_BUILD OFF)  # each file stands for a library of its own

# One library, which FakeGpus copies under the name of each driver that it stands for.
add_library(fake_driver MODULE world.cpp cuda.cpp nvml.cpp opencl.cpp)
target_link_libraries(fake_driver PRIVATE holdfast_common ${CMAKE_DL_LIBS})
target_link_options(fake_driver PRIVATE LINKER:-Bsymbolic LINKER:--as-needed)
set_target_properties(fake_driver PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

holdfast_library(fake_gpus SOURCES fake_gpus.cpp PUBLIC test_support)
add_dependencies(fake_gpus fake_driver)

holdfast_program(fake-gpu-user SOURCES gpu_user.cpp PRIVATE ${CMAKE_DL_LIBS})
holdfast_test(fake_driver_test SOURCES fake_driver_test.cpp PRIVATE fake_gpus NEEDS fake-gpu-user)
