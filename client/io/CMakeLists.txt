add_subdirectory(loop)
add_subdirectory(child)
add_subdirectory(socket)
add_subdirectory(http)
