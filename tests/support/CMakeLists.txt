holdfast_library(test_support SOURCES child.cpp places.cpp zeros_server.cpp PUBLIC os)
set_source_files_properties(places.cpp PROPERTIES COMPILE_DEFINITIONS
    "HOLDFAST_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";HOLDFAST_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
