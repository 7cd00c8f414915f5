holdfast_library(channel SOURCES init_data.cpp messages.cpp shared_memory.cpp slot_files.cpp PUBLIC base PRIVATE xml)
