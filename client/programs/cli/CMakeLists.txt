holdfast_library(cli
    SOURCES attach.cpp own_client_or_service.cpp browser.cpp check.cpp config.cpp control.cpp doctor.cpp history.cpp jobs.cpp
            migrate.cpp prompts.cpp show.cpp status.cpp linux/doctor_host.cpp
    PUBLIC cli_shared
    PRIVATE devices json_api migrate settings store supervisor_link)
holdfast_program(holdfast SOURCES main.cpp PRIVATE cli manual run CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 takes three times as long to optimise
