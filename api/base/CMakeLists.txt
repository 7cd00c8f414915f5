find_package(Iconv REQUIRED)
find_package(utf8cpp REQUIRED)

holdfast_library(base SOURCES decode_text.cpp secrets.cpp text.cpp time.cpp version.cpp
    PRIVATE Iconv::Iconv OpenSSL::Crypto pugixml::pugixml utf8cpp)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS HOLDFAST_VERSION="${PROJECT_VERSION}")
# A program that does not call these then does not load their libraries.
set_source_files_properties(decode_text.cpp secrets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
