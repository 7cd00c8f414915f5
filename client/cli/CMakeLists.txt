holdfast_library(cli
    SOURCES attach.cpp both_clients.cpp browser.cpp check.cpp client.cpp config.cpp doctor.cpp jobs.cpp launch.cpp local.cpp
        moving.cpp names.cpp past.cpp past_source.cpp progress.cpp prompts.cpp show.cpp status.cpp steer.cpp submission.cpp
        terminal.cpp wording.cpp
    PUBLIC http PRIVATE device host migrate project store task web)
holdfast_program(holdfast SOURCES main.cpp PRIVATE cli manual run CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 takes three times as long to optimise
