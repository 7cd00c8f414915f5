holdfast_test(loop_test SOURCES loop_test.cpp worker_test.cpp PRIVATE loop)
