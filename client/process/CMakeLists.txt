holdfast_library(process
    SOURCES app_channel.cpp directories.cpp file_check.cpp finish_cues.cpp launch_plan.cpp mail.cpp outputs.cpp
            processes.cpp slot_entry.cpp slot_layout.cpp task_environment.cpp task_run.cpp task_sandbox.cpp
            task_tree.cpp workspace.cpp
    PUBLIC ports loop PRIVATE channel policy task wire xml ZLIB::ZLIB)
add_dependencies(process holdfast-task)
