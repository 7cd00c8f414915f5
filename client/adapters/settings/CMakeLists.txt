holdfast_library(settings
    SOURCES linux/sandbox_advice.cpp project_folder.cpp secret_modes.cpp settings_files.cpp
    PUBLIC ports loop formats
    PRIVATE channel supervisor_link)
