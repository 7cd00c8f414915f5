holdfast_library(net
    SOURCES download.cpp http.cpp project_files.cpp proxy.cpp servers.cpp upload.cpp web_rpc.cpp
    PUBLIC ports loop
    PRIVATE formats CURL::libcurl ZLIB::ZLIB)
