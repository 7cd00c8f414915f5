holdfast_test(xml_test SOURCES xml_test.cpp PRIVATE xml)
