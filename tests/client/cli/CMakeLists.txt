holdfast_test(cli_test SOURCES cli_test.cpp PRIVATE cli web NEEDS holdfast)
