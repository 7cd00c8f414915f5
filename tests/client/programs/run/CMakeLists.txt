holdfast_test(run_test SOURCES cards_test.cpp faults_test.cpp passthrough_test.cpp run_fixture.cpp ../../adapters/supervision/task_host.cpp
    PRIVATE supervision app_events fake_gpus NEEDS holdfast test-app)
