holdfast_library(model SOURCES device.cpp file.cpp management.cpp project.cpp reason.cpp task.cpp version.cpp PUBLIC base)
