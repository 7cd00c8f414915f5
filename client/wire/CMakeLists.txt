holdfast_library(wire
    SOURCES
        accounts.cpp app_info.cpp bounds.cpp crypto.cpp feeds.cpp host_blocks.cpp host_statistics.cpp manager.cpp
        master_page.cpp offered_work.cpp preference_blocks.cpp project_blocks.cpp scheduler_reply.cpp scheduler_request.cpp settings.cpp
        settings_check.cpp settings_effect.cpp settings_table.cpp settings_value.cpp settings_walk.cpp settings_writer.cpp
        site_answers.cpp statistics.cpp stderr_out.cpp stock_placeholder.cpp stock_records.cpp stock_side_files.cpp stock_state_reader.cpp
        stock_state_writer.cpp stock_work_reader.cpp stock_work_writer.cpp upload.cpp web_preferences.cpp
    PUBLIC model xml
    PRIVATE OpenSSL::Crypto)
