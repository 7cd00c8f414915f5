cmake_minimum_required(VERSION 3.25)
project(Collatz LANGUAGES C CXX)

find_package(Holdfast REQUIRED)

add_executable(collatz collatz.cpp)
target_link_libraries(collatz PRIVATE Holdfast::app)
holdfast_kernel(collatz chain_code SOURCES chain.cl)
