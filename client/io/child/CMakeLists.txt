holdfast_library(child SOURCES capture.cpp child.cpp libraries.cpp spawn.cpp PUBLIC loop)
