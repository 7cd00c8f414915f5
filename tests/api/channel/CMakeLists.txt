holdfast_test(channel_test SOURCES channel_test.cpp PRIVATE channel)
