holdfast_test(guirpc_test SOURCES operations_test.cpp stock_reader_test.cpp transport_test.cpp PRIVATE guirpc formats boinc pugixml::pugixml)
# Debian keeps one of the headers that gui_rpc_client.h needs only under lib/.
target_include_directories(guirpc_test SYSTEM PRIVATE ${BOINC_INCLUDE_DIR} ${BOINC_INCLUDE_DIR}/lib)
