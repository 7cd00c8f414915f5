holdfast_test(store_test SOURCES store_test.cpp PRIVATE store)
