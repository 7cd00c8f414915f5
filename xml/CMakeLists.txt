find_package(utf8cpp REQUIRED)

holdfast_library(xml SOURCES mend.cpp reader.cpp spaces.cpp tokens.cpp writer.cpp PRIVATE pugixml::pugixml utf8cpp)
