holdfast_library(loop SOURCES loop.cpp queued_output.cpp worker.cpp PUBLIC base PkgConfig::Event Threads::Threads)
