holdfast_library(xml SOURCES encoding.cpp mend.cpp reader.cpp tokens.cpp writer.cpp PRIVATE pugixml::pugixml)
