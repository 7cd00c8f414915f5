holdfast_test(demo_test SOURCES demo_test.cpp PRIVATE demo NEEDS holdfast-demo)
