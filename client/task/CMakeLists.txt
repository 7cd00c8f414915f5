# What the supervisor shares with those who start it.
holdfast_library(task
    SOURCES environment.cpp finish_mark.cpp kernel_support.cpp landlock.cpp limit_guard.cpp lock_directory.cpp
            process_tree.cpp protocol.cpp real_path.cpp sandbox.cpp share_lock.cpp supervised.cpp wishes.cpp
    PUBLIC child model PRIVATE channel)

holdfast_program(holdfast-task SOURCES main.cpp program.cpp supervisor.cpp PRIVATE task channel)
