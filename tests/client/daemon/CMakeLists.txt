holdfast_test(managed_files_test SOURCES managed_files_test.cpp ${PROJECT_SOURCE_DIR}/client/daemon/managed_files.cpp
    PRIVATE channel wire)
