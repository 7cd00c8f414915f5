pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET libseccomp)
holdfast_test(child_test SOURCES child_test.cpp PRIVATE child PkgConfig::Seccomp)
