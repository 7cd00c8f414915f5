holdfast_test(task_test SOURCES landlock_test.cpp locks_test.cpp supervisor_test.cpp PRIVATE task NEEDS holdfast-task)
