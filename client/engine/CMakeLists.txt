# The interfaces that adapters implement and faces call.
add_library(ports INTERFACE)
target_link_libraries(ports INTERFACE model)
