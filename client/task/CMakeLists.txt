# What the supervisor shares with those who start it.
holdfast_library(task
    SOURCES card_lock.cpp finish_mark.cpp grants.cpp kernel_support.cpp landlock.cpp lock_directory.cpp process_tree.cpp
            protocol.cpp real_path.cpp sandbox.cpp share_lock.cpp supervised.cpp unix_sockets.cpp wishes.cpp
    PUBLIC child model PRIVATE channel)

pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
holdfast_program(holdfast-task
    SOURCES broker_files.cpp broker_ipc.cpp broker_metadata.cpp broker_policy.cpp broker_system_v.cpp main.cpp
            namespaces.cpp program.cpp sandbox_init.cpp supervisor.cpp syscall_filter.cpp task_user.cpp trapped_call.cpp
    PRIVATE task channel PkgConfig::Seccomp Threads::Threads)
