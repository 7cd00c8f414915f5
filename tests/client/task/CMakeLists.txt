holdfast_test(task_test SOURCES locks_test.cpp supervisor_test.cpp PRIVATE task NEEDS holdfast-task)
