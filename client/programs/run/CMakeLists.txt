holdfast_library(run SOURCES attempt.cpp card_choice.cpp card_finder.cpp foreground.cpp input_replay.cpp output_relay.cpp run.cpp
            wait_queue.cpp
    PUBLIC os PRIVATE devices policy supervisor_link)
add_dependencies(run holdfast-task holdfast-probe)
