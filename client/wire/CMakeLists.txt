holdfast_library(wire
    SOURCES
        accounts.cpp crypto.cpp host_blocks.cpp master_page.cpp offered_work.cpp scheduler_reply.cpp scheduler_request.cpp
        stderr_out.cpp upload.cpp
    PUBLIC model xml
    PRIVATE OpenSSL::Crypto)
target_sources(wire PRIVATE bounds.cpp feeds.cpp manager.cpp statistics.cpp web_preferences.cpp)
target_sources(wire PRIVATE
    app_info.cpp settings.cpp settings_check.cpp settings_effect.cpp settings_table.cpp settings_value.cpp settings_walk.cpp
    settings_writer.cpp)
target_sources(wire PRIVATE
    project_blocks.cpp stock_records.cpp stock_side_files.cpp stock_state_reader.cpp stock_state_writer.cpp
    stock_work_reader.cpp stock_work_writer.cpp)
