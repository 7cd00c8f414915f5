holdfast_test(store_test SOURCES repair_test.cpp store_test.cpp PRIVATE store)
holdfast_test(ended_tasks_test SOURCES ended_tasks_test.cpp PRIVATE store)
