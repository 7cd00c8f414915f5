holdfast_test(task_test SOURCES landlock_test.cpp locks_test.cpp supervisor_test.cpp PRIVATE supervisor_link NEEDS holdfast-task)
