holdfast_test(wire_test SOURCES reply_test.cpp request_test.cpp PRIVATE wire)
