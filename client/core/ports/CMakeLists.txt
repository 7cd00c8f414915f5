# The interfaces that adapters implement.
add_library(ports INTERFACE)
target_link_libraries(ports INTERFACE model)
