holdfast_library(child SOURCES application_libraries.cpp capture.cpp child.cpp spawn.cpp PUBLIC loop)
