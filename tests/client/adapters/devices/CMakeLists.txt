holdfast_test(device_test
    SOURCES discovery_test.cpp health_test.cpp view_test.cpp watch_test.cpp
    PRIVATE devices fake_gpus supervisor_link
    NEEDS holdfast-probe fake-gpu-user)
