holdfast_test(differential_test SOURCES differential_test.cpp messages.cpp story.cpp PRIVATE e2e_support fake_gpus formats xml)
