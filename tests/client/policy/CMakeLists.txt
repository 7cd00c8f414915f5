holdfast_test(hints_test SOURCES hints_test.cpp PRIVATE policy)
