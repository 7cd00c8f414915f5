holdfast_test(managed_files_test SOURCES managed_files_test.cpp ${PROJECT_SOURCE_DIR}/client/programs/daemon/managed_files.cpp
    PRIVATE settings)
holdfast_test(daemon_test SOURCES daemon_test.cpp PRIVATE e2e_support fake_gpus json_api)
