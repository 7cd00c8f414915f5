holdfast_test(net_test SOURCES net_test.cpp proxy_test.cpp slow_disk_test.cpp web_server.cpp PRIVATE net formats OpenSSL::SSL ZLIB::ZLIB)
