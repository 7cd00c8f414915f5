holdfast_library(demo SOURCES demo.cpp sample.cpp sizing.cpp stage.cpp watch.cpp PUBLIC cli PRIVATE child)
holdfast_program(holdfast-demo SOURCES main.cpp PRIVATE demo)
add_dependencies(holdfast-demo holdfast holdfastd holdfast-pairsum holdfast-probe holdfast-project holdfast-task)
