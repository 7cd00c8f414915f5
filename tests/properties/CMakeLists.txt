# An object library, since nothing refers to what sets the seed.
add_library(property OBJECT property.cpp)
target_link_libraries(property PUBLIC holdfast_common rapidcheck GTest::gtest)

holdfast_test(client_properties_test SOURCES client_test.cpp PRIVATE property channel devices local_project store json_api formats)
holdfast_test(application_properties_test SOURCES applications_test.cpp PRIVATE property app_denoise app_lucas app_pairsum)
