holdfast_test(process_test SOURCES confinement_test.cpp hostile_test.cpp supervision_test.cpp processes_test.cpp sandbox_test.cpp task_host.cpp workspace_test.cpp
    PRIVATE process policy task channel app_events fake_gpus store ZLIB::ZLIB NEEDS test-app)
