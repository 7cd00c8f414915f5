holdfast_test(net_test SOURCES net_test.cpp route_test.cpp slow_disk_test.cpp web_server.cpp PRIVATE net wire OpenSSL::SSL ZLIB::ZLIB)
