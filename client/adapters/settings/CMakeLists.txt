holdfast_library(settings
    SOURCES file_check.cpp file_io.cpp linux/sandbox_advice.cpp rpc_password.cpp secret_modes.cpp settings_files.cpp
    PUBLIC ports loop formats
    PRIVATE supervisor_link)
