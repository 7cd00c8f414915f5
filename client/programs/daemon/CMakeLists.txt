pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_program(holdfastd
    SOURCES daemon.cpp flags.cpp log_files.cpp main.cpp timed_pauses_import.cpp linux/systemd.cpp posix/daemonize.cpp
    PRIVATE channel child devices engine guirpc boinc_import host loop manual net supervision settings store json_api formats PkgConfig::Systemd)
add_dependencies(holdfastd holdfast-probe holdfast-task)
