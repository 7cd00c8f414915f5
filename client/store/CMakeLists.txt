holdfast_library(sql SOURCES sqlite.cpp PUBLIC base PRIVATE SQLite::SQLite3)
holdfast_library(store SOURCES cells.cpp ended_tasks.cpp dealings.cpp rows.cpp schema.cpp store.cpp table.cpp PUBLIC ports sql)
target_sources(store PRIVATE archive.cpp)
target_link_libraries(store PRIVATE loop wire)
