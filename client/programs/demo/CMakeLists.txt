find_package(PNG REQUIRED)
holdfast_library(demo
    SOURCES demo.cpp kill_and_resume.cpp other_apps.cpp sample.cpp scratch_client.cpp PUBLIC cli_shared PRIVATE PNG::PNG)
holdfast_program(holdfast-demo SOURCES main.cpp PRIVATE demo)
add_dependencies(holdfast-demo
    holdfast holdfastd holdfast-denoise holdfast-lucas holdfast-pairsum holdfast-probe holdfast-project holdfast-task)
