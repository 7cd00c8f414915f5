holdfast_library(sockets SOURCES listener.cpp PUBLIC loop)
