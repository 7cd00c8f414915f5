# What the supervisor shares with those who start it.
holdfast_library(supervisor_link
    SOURCES task_exit.cpp linux/device_requests.cpp
            linux/landlock.cpp linux/device_locks.cpp linux/path_grants.cpp linux/process_tree.cpp
            linux/real_path.cpp linux/sandbox.cpp linux/supervisor_link.cpp
            linux/supervisor_protocol.cpp
    PUBLIC child model
    PRIVATE channel)

holdfast_library(supervision
    SOURCES app_channel.cpp finish_watch.cpp processes.cpp task_environment.cpp
            task_process.cpp task_start.cpp trickle_files.cpp linux/task_sandbox.cpp linux/task_tree.cpp
    PUBLIC ports loop slots
    PRIVATE channel formats policy supervisor_link xml)
add_dependencies(supervision holdfast-task)
