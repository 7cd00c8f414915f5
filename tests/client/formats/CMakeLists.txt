holdfast_test(formats_test SOURCES reply_test.cpp request_test.cpp web_rpc_test.cpp boinc_state_test.cpp PRIVATE formats)
holdfast_test(settings_test SOURCES settings_check_test.cpp settings_test.cpp PRIVATE formats)
