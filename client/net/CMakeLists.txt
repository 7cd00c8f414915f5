holdfast_library(net
    SOURCES download.cpp http.cpp project_files.cpp servers.cpp upload.cpp
    PUBLIC ports loop
    PRIVATE wire CURL::libcurl ZLIB::ZLIB)
