# What the supervisor shares with those who start it.
holdfast_library(supervisor_link
    SOURCES linux/device_lock.cpp linux/device_requests.cpp linux/finish_file.cpp linux/kernel_support.cpp
            linux/landlock.cpp linux/lock_directory.cpp linux/path_grants.cpp linux/process_tree.cpp
            linux/real_path.cpp linux/sandbox.cpp linux/share_lock.cpp linux/supervised.cpp
            linux/supervisor_protocol.cpp linux/unix_sockets.cpp
    PUBLIC child model
    PRIVATE channel)

holdfast_library(supervision
    SOURCES app_channel.cpp finish_watch.cpp launch_command.cpp processes.cpp slot_handover.cpp task_environment.cpp
            task_process.cpp task_sandbox.cpp task_tree.cpp trickle_files.cpp
    PUBLIC ports loop slots
    PRIVATE channel formats policy supervisor_link xml)
add_dependencies(supervision holdfast-task)
