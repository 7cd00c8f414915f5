holdfast_library(store SOURCES cells.cpp ended_tasks.cpp dealings.cpp rows.cpp schema.cpp sqlite.cpp store.cpp table.cpp PUBLIC ports PRIVATE SQLite::SQLite3)
