holdfast_library(guirpc
    SOURCES accounts.cpp connection.cpp history.cpp operations.cpp project_views.cpp reply.cpp server.cpp session.cpp
            settings.cpp task_views.cpp views.cpp
    PUBLIC ports loop
    PRIVATE policy formats sockets)
