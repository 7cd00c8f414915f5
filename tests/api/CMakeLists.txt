add_subdirectory(base)
add_subdirectory(channel)
add_subdirectory(runtime)
