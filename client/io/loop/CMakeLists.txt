holdfast_library(loop SOURCES loop.cpp queued_output.cpp worker.cpp PUBLIC os PkgConfig::Event Threads::Threads)
