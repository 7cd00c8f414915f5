holdfast_test(web_test SOURCES auth_test.cpp lists_test.cpp settings_test.cpp web_test.cpp
    PRIVATE json_api settings)
