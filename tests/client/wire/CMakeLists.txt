holdfast_test(wire_test SOURCES reply_test.cpp request_test.cpp sites_test.cpp stock_state_test.cpp PRIVATE wire)
holdfast_test(settings_test SOURCES settings_check_test.cpp settings_test.cpp PRIVATE wire)
