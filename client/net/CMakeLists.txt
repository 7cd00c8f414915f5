holdfast_library(net
    SOURCES download.cpp http.cpp project_files.cpp route.cpp servers.cpp sites.cpp upload.cpp
    PUBLIC ports loop
    PRIVATE wire CURL::libcurl ZLIB::ZLIB)
