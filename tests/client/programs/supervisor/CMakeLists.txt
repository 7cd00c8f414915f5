pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
holdfast_test(supervisor_test SOURCES landlock_test.cpp locks_test.cpp supervisor_test.cpp PRIVATE supervisor_link PkgConfig::Seccomp NEEDS holdfast-task)
