holdfast_test(policy_test SOURCES failure_test.cpp hints_test.cpp PRIVATE policy)
