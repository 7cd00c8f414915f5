holdfast_test(daemon_test SOURCES daemon_test.cpp PRIVATE e2e_support fake_gpus json_api)
