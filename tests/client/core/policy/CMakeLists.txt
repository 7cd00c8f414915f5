holdfast_test(policy_test SOURCES task_failure_test.cpp error_patterns_test.cpp PRIVATE policy)
