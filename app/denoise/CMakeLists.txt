find_package(PNG REQUIRED)

holdfast_library(app_denoise
    SOURCES computation.cpp pipeline.cpp frame.cpp image.cpp job.cpp png_header.cpp checkpoint.cpp work_units.cpp
    PUBLIC runtime kernels_denoise PRIVATE channel PNG::PNG)
holdfast_program(holdfast-denoise SOURCES main.cpp PRIVATE app_denoise CLI11::CLI11)
