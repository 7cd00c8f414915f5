holdfast_library(kernels_cpu SOURCES workers.cpp PUBLIC Threads::Threads)
