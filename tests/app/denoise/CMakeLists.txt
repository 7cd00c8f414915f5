holdfast_test(denoise_test SOURCES image_test.cpp png_files.cpp program_test.cpp
    PRIVATE app_denoise test_denoise_reference ZLIB::ZLIB NEEDS faulty_opencl holdfast-denoise)
