# What the supervisor shares with those who start it.
holdfast_library(task
    SOURCES kernel_support.cpp lock_directory.cpp process_tree.cpp protocol.cpp share_lock.cpp supervised.cpp wishes.cpp
    PUBLIC child model PRIVATE channel)

holdfast_program(holdfast-task SOURCES main.cpp program.cpp supervisor.cpp PRIVATE task channel)
