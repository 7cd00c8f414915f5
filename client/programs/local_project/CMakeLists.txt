holdfast_library(local_project
    SOURCES assign_work.cpp jobs.cpp unsplit_job.cpp reply.cpp request.cpp scheduler.cpp transfers.cpp
    PUBLIC local_jobs
    PRIVATE child formats xml)
holdfast_program(holdfast-project SOURCES main.cpp PRIVATE child formats local_project)
