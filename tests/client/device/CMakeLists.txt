holdfast_test(device_test
    SOURCES discovery_test.cpp health_test.cpp view_test.cpp watch_test.cpp
    PRIVATE device fake_gpus task
    NEEDS holdfast-probe fake-gpu-user)
