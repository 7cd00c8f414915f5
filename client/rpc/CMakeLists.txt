add_subdirectory(guirpc)
add_subdirectory(json)
