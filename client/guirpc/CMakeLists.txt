holdfast_library(guirpc
    SOURCES
        access.cpp commands.cpp connection.cpp listener.cpp operations.cpp reply.cpp server.cpp session.cpp
        task_views.cpp views.cpp
    PUBLIC ports loop
    PRIVATE wire)
