holdfast_library(loop SOURCES loop.cpp worker.cpp linux/queued_output.cpp PUBLIC os PkgConfig::Event Threads::Threads)
