pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
holdfast_test(supervision_test
    SOURCES confinement_test.cpp hostile_test.cpp supervision_test.cpp processes_test.cpp sandbox_test.cpp task_host.cpp slots_test.cpp
    PRIVATE supervision policy supervisor_link channel app_events fake_gpus store ZLIB::ZLIB PkgConfig::Seccomp NEEDS test-app)
