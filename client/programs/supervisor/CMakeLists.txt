pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
holdfast_program(holdfast-task
    SOURCES linux/broker_files.cpp linux/broker_ipc.cpp linux/broker_metadata.cpp linux/broker_policy.cpp
            linux/broker_system_v.cpp linux/card_lock.cpp linux/main.cpp linux/namespaces.cpp linux/sandbox_init.cpp
            linux/seccomp_filter.cpp linux/supervisor.cpp linux/task_exec.cpp linux/task_user.cpp linux/trapped_call.cpp
    PRIVATE supervisor_link channel PkgConfig::Seccomp Threads::Threads)
