holdfast_test(child_test SOURCES child_test.cpp PRIVATE child)
