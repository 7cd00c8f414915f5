holdfast_library(guirpc
    SOURCES accounts.cpp call.cpp commands.cpp connection.cpp listener.cpp operations.cpp password.cpp
            project_views.cpp records.cpp remote_hosts.cpp reply.cpp server.cpp session.cpp settings.cpp
            task_views.cpp views.cpp
    PUBLIC ports loop
    PRIVATE policy formats)
