holdfast_library(handover
    SOURCES app_info_fit.cpp baton.cpp directory_lock.cpp loose_state.cpp merge.cpp state_files.cpp
    PUBLIC ports PRIVATE channel process store task wire xml)
