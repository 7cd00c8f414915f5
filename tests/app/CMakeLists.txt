add_subdirectory(lucas)
add_subdirectory(pairsum)
add_subdirectory(denoise)
