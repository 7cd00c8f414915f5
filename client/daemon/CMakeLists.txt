holdfast_program(holdfastd
    SOURCES daemon.cpp directory.cpp flags.cpp log_files.cpp main.cpp managed_files.cpp system.cpp
    PRIVATE channel device engine guirpc host loop manual net process store web wire)
add_dependencies(holdfastd holdfast-probe holdfast-task)
