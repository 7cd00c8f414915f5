holdfast_test(model_test SOURCES active_task_test.cpp model_test.cpp PRIVATE model)
