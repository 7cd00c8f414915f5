set(CMAKE_UNITY_BUILD OFF)  # Highway includes a source file once for each instruction set

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(lucas)
add_subdirectory(pairsum)
add_subdirectory(denoise)
