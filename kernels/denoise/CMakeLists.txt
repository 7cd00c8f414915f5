find_package(hwy REQUIRED)

holdfast_library(kernels_denoise SOURCES cpu_engine.cpp cpu_tile.cpp gpu_engine.cpp problem.cpp schedule.cpp
    PUBLIC kernels_cpu kernels_gpu PRIVATE hwy::hwy)

# These programs use nothing that later cards added, so one PTX serves all, and nvcc's front end runs once.
list(GET HOLDFAST_CUDA_ARCHITECTURES 0 oldest)
list(JOIN HOLDFAST_CUDA_ARCHITECTURES ",sm_" machines)
function(denoise_kernel name source)
    holdfast_kernel(kernels_denoise denoise_${name} SOURCES shapes.h pass.cl ${source} DEFINES ${ARGN}
        GENCODE "arch=compute_${oldest},code=[sm_${machines},compute_${oldest}]")
endfunction()

set(kinds grey colour)
set(channel_counts 1 3)
foreach(kind channels IN ZIP_LISTS kinds channel_counts)
    foreach(block 1 3 5 7 9 11)
        denoise_kernel(${kind}_${block} small_blocks.cl CHANNELS=${channels} SAMPLE_BYTES=1 BLOCK=${block} FOLDED=0)
    endforeach()
    denoise_kernel(${kind}_5_folded small_blocks.cl CHANNELS=${channels} SAMPLE_BYTES=1 BLOCK=5 FOLDED=1)
    denoise_kernel(${kind}_any any_blocks.cl CHANNELS=${channels} SAMPLE_BYTES=1)
    denoise_kernel(${kind}_deep any_blocks.cl CHANNELS=${channels} SAMPLE_BYTES=2)
endforeach()

foreach(block 3 5)
    holdfast_kernel(kernels_denoise denoise_colour_${block}_tensor SOURCES shapes.h pass.cl tensor_blocks.cl
        DEFINES CHANNELS=3 SAMPLE_BYTES=1 BLOCK=${block} MAX_REGISTERS=128
        GENCODE "arch=compute_80,code=[sm_80,sm_90]")
endforeach()
