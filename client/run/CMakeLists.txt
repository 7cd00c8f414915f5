holdfast_library(run SOURCES attempt.cpp card_choice.cpp card_finder.cpp foreground.cpp input_replay.cpp
    output_relay.cpp run.cpp waiting_line.cpp
    PUBLIC base PRIVATE device policy task)
add_dependencies(run holdfast-task holdfast-probe)
