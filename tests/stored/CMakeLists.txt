holdfast_library(stored_samples SOURCES samples.cpp ../client/programs/local_project/toy_site.cpp PUBLIC local_project store formats test_support GTest::gtest)
add_dependencies(stored_samples holdfast-project)

holdfast_test(stored_test SOURCES client_database_test.cpp local_project_test.cpp PRIVATE stored_samples)
holdfast_test(stored_checkpoints_test SOURCES checkpoints_test.cpp
    PRIVATE app_denoise app_pairsum test_denoise_reference test_pairsum_reference
    NEEDS holdfast-denoise holdfast-lucas holdfast-pairsum)
holdfast_program(write-fixtures SOURCES write_fixtures.cpp PRIVATE stored_samples GTest::gtest_main)
