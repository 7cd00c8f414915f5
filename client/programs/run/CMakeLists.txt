holdfast_library(run
    SOURCES attempt.cpp card_finder.cpp foreground.cpp run.cpp linux/input_replay.cpp linux/output_relay.cpp
            linux/wait_queue.cpp posix/job_control.cpp
    PUBLIC os PRIVATE devices policy supervisor_link)
add_dependencies(run holdfast-task holdfast-probe)
