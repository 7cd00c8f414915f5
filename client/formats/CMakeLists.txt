holdfast_library(formats
    SOURCES boinc_state/placeholder_state.cpp boinc_state/read_projects.cpp boinc_state/read_work.cpp
            boinc_state/records.cpp boinc_state/side_files.cpp boinc_state/write_projects.cpp
            boinc_state/write_work.cpp
            protocol/account_manager.cpp protocol/accounts.cpp protocol/crypto.cpp protocol/global_prefs.cpp
            protocol/host_blocks.cpp protocol/master_page.cpp protocol/notice_feeds.cpp
            protocol/offered_work.cpp protocol/preference_blocks.cpp protocol/project_blocks.cpp
            protocol/reply_limits.cpp protocol/scheduler_reply.cpp protocol/scheduler_request.cpp
            protocol/statistics.cpp protocol/stderr_out.cpp protocol/upload_handler.cpp protocol/web_rpc_reply.cpp
            settings/app_info.cpp settings/gpu_count_check.cpp settings/check.cpp settings/editor.cpp settings/effects.cpp
            settings/reader.cpp settings/settings_table.cpp settings/table_reader.cpp settings/values.cpp
            settings/writer.cpp settings/xml_edit.cpp
    PUBLIC model xml
    PRIVATE OpenSSL::Crypto)
