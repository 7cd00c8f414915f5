holdfast_library(os SOURCES log.cpp lookup.cpp PUBLIC base)
target_sources(os PRIVATE
    linux/folder_watch.cpp
    linux/program_directory.cpp
    posix/clock.cpp
    posix/error.cpp
    posix/file_info.cpp
    posix/file_lock.cpp
    posix/files.cpp
    posix/this_process.cpp)
