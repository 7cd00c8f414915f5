find_package(utf8cpp REQUIRED)

holdfast_library(xml SOURCES reader.cpp repair.cpp spaces.cpp tokens.cpp writer.cpp PRIVATE pugixml::pugixml utf8cpp)
