add_subdirectory(pairsum)
add_subdirectory(denoise)
