holdfast_library(project
    SOURCES allot.cpp applications.cpp database.cpp digest.cpp environment.cpp face.cpp jobs.cpp one_task.cpp reply.cpp
        request.cpp scheduler.cpp service.cpp store.cpp transfers.cpp
    PUBLIC http model channel sql PRIVATE child wire xml)
holdfast_program(holdfast-project SOURCES main.cpp PRIVATE child project)

# The applications are built with this program, so they have CUDA exactly if this build found it.
get_property(nvcc GLOBAL PROPERTY HOLDFAST_NVCC)
set_source_files_properties(applications.cpp PROPERTIES COMPILE_DEFINITIONS HOLDFAST_HAS_CUDA=$<BOOL:${nvcc}>)
