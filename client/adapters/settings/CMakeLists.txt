holdfast_library(settings_io SOURCES file_io.cpp PUBLIC os formats)
holdfast_library(settings
    SOURCES file_check.cpp linux/sandbox_advice.cpp rpc_password.cpp secret_modes.cpp settings_files.cpp
    PUBLIC ports loop settings_io
    PRIVATE supervisor_link)
