holdfast_test(manual_test SOURCES manual_test.cpp PRIVATE manual NEEDS holdfast holdfastd)
holdfast_test(reference_test SOURCES reference_test.cpp PRIVATE formats guirpc json_api NEEDS holdfast holdfastd)
