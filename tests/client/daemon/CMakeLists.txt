holdfast_test(managed_files_test SOURCES managed_files_test.cpp ${PROJECT_SOURCE_DIR}/client/daemon/managed_files.cpp
    PRIVATE channel wire)
holdfast_test(daemon_test SOURCES daemon_test.cpp PRIVATE e2e_support fake_gpus web)
