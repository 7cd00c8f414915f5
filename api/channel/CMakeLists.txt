holdfast_library(channel SOURCES init_data.cpp job_plan.cpp messages.cpp shared_memory.cpp slot_files.cpp PUBLIC os PRIVATE xml)
