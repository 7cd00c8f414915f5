pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_library(host
    SOURCES cgroup.cpp cpu_speed.cpp host_facts.cpp machine.cpp settings_files.cpp sleep_notices.cpp
    PUBLIC ports loop wire
    PRIVATE PkgConfig::Systemd)
