holdfast_test(web_test SOURCES gate_test.cpp lists_test.cpp settings_test.cpp web_test.cpp
    PRIVATE host web)
