pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_test(host_test SOURCES facts_test.cpp senses_test.cpp settings_files_test.cpp sleep_test.cpp PRIVATE host PkgConfig::Systemd)
