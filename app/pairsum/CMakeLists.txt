find_library(CSV_LIBRARY csv REQUIRED)

holdfast_library(app_pairsum
    SOURCES computation.cpp csv.cpp job.cpp npy.cpp work_units.cpp checkpoint.cpp
    PUBLIC runtime kernels_pairsum PRIVATE channel xml ${CSV_LIBRARY})
holdfast_program(holdfast-pairsum SOURCES main.cpp PRIVATE app_pairsum CLI11::CLI11)
