find_package(hwy REQUIRED)

holdfast_library(kernels_pairsum SOURCES cpu_summer.cpp cpu_tile.cpp gpu_summer.cpp problem.cpp
    PUBLIC kernels_cpu kernels_gpu PRIVATE hwy::hwy)

set(sources constants.h terms.cl tiles.cl)
holdfast_kernel(kernels_pairsum pairsum_distance SOURCES ${sources} DEFINES FORM=DISTANCE ROWS=16 COLUMNS_AT_ONCE=2)
holdfast_kernel(kernels_pairsum pairsum_wave SOURCES ${sources} DEFINES FORM=WAVE ROWS=8 COLUMNS_AT_ONCE=8)
holdfast_kernel(kernels_pairsum pairsum_wave_paired SOURCES ${sources} DEFINES FORM=WAVE_PAIRED ROWS=8)
holdfast_kernel(kernels_pairsum pairsum_wave_double SOURCES ${sources} DEFINES FORM=WAVE_DOUBLE ROWS=8)
