holdfast_library(loop SOURCES loop.cpp worker.cpp PUBLIC base PkgConfig::Event Threads::Threads)
