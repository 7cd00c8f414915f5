pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_library(host
    SOURCES cgroup.cpp cpu_speed.cpp desktop_idleness.cpp host_facts.cpp machine.cpp project_folder.cpp senses.cpp
        sandbox_advice.cpp secret_modes.cpp settings_files.cpp sleep_notices.cpp system_bus.cpp
    PUBLIC ports loop wire
    PRIVATE channel task PkgConfig::Systemd)
