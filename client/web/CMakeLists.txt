holdfast_library(web SOURCES call.cpp commands.cpp records.cpp routes.cpp server.cpp views.cpp PUBLIC ports http)
