holdfast_library(child SOURCES application_libraries.cpp capture.cpp child.cpp PUBLIC loop)
