holdfast_test(web_test SOURCES web_test.cpp PRIVATE web)
