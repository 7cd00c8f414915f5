holdfast_test(run_test SOURCES cards_test.cpp faults_test.cpp passing_test.cpp run_fixture.cpp ../process/task_host.cpp
    PRIVATE process app_events fake_gpus NEEDS holdfast test-app)
