holdfast_test(manual_test SOURCES manual_test.cpp PRIVATE manual NEEDS holdfast holdfastd)
