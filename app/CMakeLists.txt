add_subdirectory(pairsum)
