holdfast_library(web
    SOURCES accounts.cpp call.cpp commands.cpp feed.cpp gate.cpp metrics.cpp page.cpp past.cpp records.cpp routes.cpp
            server.cpp sessions.cpp settings_effect.cpp settings_files.cpp settings_values.cpp tasks.cpp views.cpp
            xml_edit.cpp
    PUBLIC ports http
    PRIVATE policy wire)
target_sources(web PRIVATE no_assets.cpp)
