pkg_check_modules(Systemd REQUIRED IMPORTED_TARGET libsystemd)
holdfast_test(host_test SOURCES host_info_test.cpp activity_test.cpp sleep_test.cpp PRIVATE host PkgConfig::Systemd)
