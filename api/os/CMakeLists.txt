holdfast_library(os SOURCES log.cpp lookup.cpp PUBLIC base)
target_sources(os PRIVATE
    linux/program_directory.cpp
    posix/clock.cpp
    posix/error.cpp
    posix/file_info.cpp
    posix/files.cpp)
