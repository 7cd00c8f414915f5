holdfast_library(test_pairsum_reference SOURCES pairsum/reference.cpp PUBLIC kernels_pairsum)
target_compile_options(test_pairsum_reference PRIVATE -O2)

holdfast_test(kernels_test SOURCES backends.cpp cpu/workers_test.cpp gpu/gpu_test.cpp pairsum/summer_test.cpp
    PRIVATE test_pairsum_reference)
holdfast_kernel(kernels_test test_dialect SOURCES gpu/dialect_test.cl DEFINES SCALE=3)
# Machine code for one old architecture and no PTX. As OpenCL it does not compile.
holdfast_kernel(kernels_test test_wrong_card SOURCES gpu/wrong_card.cl GENCODE arch=compute_75,code=sm_75)

holdfast_library(test_denoise_reference SOURCES denoise/reference.cpp PUBLIC kernels_denoise)
target_compile_options(test_denoise_reference PRIVATE -O2)
holdfast_test(denoise_kernels_test SOURCES backends.cpp denoise/engine_test.cpp PRIVATE test_denoise_reference)

add_subdirectory(lucas)
