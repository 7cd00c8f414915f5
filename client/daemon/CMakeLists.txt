pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_program(holdfastd
    SOURCES background.cpp daemon.cpp directory.cpp file_limit.cpp flags.cpp journal.cpp log_files.cpp main.cpp
            managed_files.cpp reaper.cpp service_notifier.cpp system.cpp timed_pauses_import.cpp
    PRIVATE channel child device engine guirpc handover host loop manual net process store web wire PkgConfig::Systemd)
add_dependencies(holdfastd holdfast-probe holdfast-task)
