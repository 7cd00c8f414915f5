find_package(PNG REQUIRED)
holdfast_library(demo
    SOURCES demo.cpp encore.cpp sample.cpp sizing.cpp stage.cpp watch.cpp PUBLIC cli PRIVATE child PNG::PNG)
holdfast_program(holdfast-demo SOURCES main.cpp PRIVATE demo)
add_dependencies(holdfast-demo
    holdfast holdfastd holdfast-denoise holdfast-lucas holdfast-pairsum holdfast-probe holdfast-project holdfast-task)
