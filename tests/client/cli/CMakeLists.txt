holdfast_test(cli_test SOURCES cli_test.cpp PRIVATE cli host web NEEDS holdfast)
holdfast_test(submit_test SOURCES submit_test.cpp PRIVATE demo NEEDS holdfast-demo test-app)
