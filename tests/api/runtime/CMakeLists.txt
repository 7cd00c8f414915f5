add_library(faulty_opencl MODULE faulty_opencl.cpp)
target_link_libraries(faulty_opencl PRIVATE holdfast_common ${CMAKE_DL_LIBS})
set_target_properties(faulty_opencl PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

holdfast_test(runtime_test SOURCES checkpoints_test.cpp device_choice_test.cpp run_test.cpp slicer_test.cpp
    PRIVATE app_pairsum test_pairsum_reference fake_gpus NEEDS faulty_opencl holdfast-pairsum)
