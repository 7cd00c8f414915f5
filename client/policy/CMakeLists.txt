holdfast_library(policy SOURCES hints.cpp PUBLIC model)
