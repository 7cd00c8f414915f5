holdfast_library(settings
    SOURCES project_folder.cpp sandbox_advice.cpp secret_modes.cpp settings_files.cpp
    PUBLIC ports loop formats
    PRIVATE channel supervisor_link)
