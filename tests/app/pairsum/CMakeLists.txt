holdfast_test(pairsum_test SOURCES csv_test.cpp npy_test.cpp program_test.cpp
    PRIVATE app_pairsum test_pairsum_reference NEEDS holdfast-pairsum)
