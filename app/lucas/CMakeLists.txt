holdfast_library(app_lucas SOURCES computation.cpp job.cpp parts.cpp request.cpp results.cpp saved.cpp worktodo.cpp
    PUBLIC runtime kernels_lucas PRIVATE channel nlohmann_json::nlohmann_json)
holdfast_program(holdfast-lucas SOURCES main.cpp PRIVATE app_lucas CLI11::CLI11)
