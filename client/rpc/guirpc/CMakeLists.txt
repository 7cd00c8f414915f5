holdfast_library(guirpc
    SOURCES accounts.cpp call.cpp commands.cpp connection.cpp operations.cpp password.cpp
            project_views.cpp records.cpp reply.cpp server.cpp session.cpp settings.cpp
            task_views.cpp views.cpp
    PUBLIC ports loop
    PRIVATE policy formats sockets)
