holdfast_library(kernels_cpu SOURCES workers.cpp linux/processors.cpp PUBLIC Threads::Threads)
