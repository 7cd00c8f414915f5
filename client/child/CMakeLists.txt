holdfast_library(child SOURCES capture.cpp child.cpp spawn.cpp PUBLIC loop)
