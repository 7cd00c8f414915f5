add_subdirectory(base)
add_subdirectory(os)
add_subdirectory(channel)
add_subdirectory(runtime)
