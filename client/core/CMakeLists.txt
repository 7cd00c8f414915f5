add_subdirectory(model)
add_subdirectory(ports)
add_subdirectory(policy)
add_subdirectory(engine)
