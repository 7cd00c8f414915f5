holdfast_test(channel_test SOURCES channel_test.cpp job_plan_test.cpp PRIVATE channel)
