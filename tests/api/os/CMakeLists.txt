holdfast_test(directory_test SOURCES directory_test.cpp)
