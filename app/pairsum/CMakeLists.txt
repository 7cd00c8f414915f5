find_library(CSV_LIBRARY csv REQUIRED)

holdfast_library(app_pairsum
    SOURCES compare.cpp computation.cpp csv.cpp csv_columns.cpp csv_numbers.cpp csv_rows.cpp job.cpp npy.cpp work_units.cpp
        checkpoint.cpp
    PUBLIC runtime kernels_pairsum PRIVATE channel xml ${CSV_LIBRARY})
holdfast_program(holdfast-pairsum SOURCES main.cpp PRIVATE app_pairsum CLI11::CLI11)
