holdfast_test(process_test SOURCES processes_test.cpp task_host.cpp workspace_test.cpp
    PRIVATE process task channel app_events fake_gpus ZLIB::ZLIB NEEDS test-app)
