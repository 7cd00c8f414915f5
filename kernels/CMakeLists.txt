add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(pairsum)
add_subdirectory(denoise)
