find_package(PNG REQUIRED)

holdfast_library(app_denoise
    SOURCES compare.cpp computation.cpp pipeline.cpp frame.cpp image.cpp job.cpp known_answer.cpp manifest.cpp png_header.cpp
        checkpoint.cpp work_units.cpp
    PUBLIC runtime kernels_denoise PRIVATE channel PNG::PNG)
holdfast_program(holdfast-denoise SOURCES main.cpp PRIVATE app_denoise CLI11::CLI11)
