holdfast_program(holdfastd
    SOURCES daemon.cpp directory.cpp flags.cpp log_files.cpp main.cpp managed_files.cpp system.cpp
    PRIVATE channel device engine guirpc handover host loop manual net process store web wire)
pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
target_sources(holdfastd PRIVATE journal.cpp reaper.cpp service_notifier.cpp)
target_link_libraries(holdfastd PRIVATE child PkgConfig::Systemd)
add_dependencies(holdfastd holdfast-probe holdfast-task)
