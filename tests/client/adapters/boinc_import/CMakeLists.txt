add_library(sudden_death MODULE sudden_death.cpp)
target_link_libraries(sudden_death PRIVATE holdfast_common ${CMAKE_DL_LIBS})
set_target_properties(sudden_death PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

holdfast_test(boinc_import_test SOURCES import_export_test.cpp migrate_test.cpp PRIVATE boinc_import store formats NEEDS holdfast sudden_death)
