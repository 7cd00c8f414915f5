holdfast_test(model_test SOURCES model_test.cpp PRIVATE model)
