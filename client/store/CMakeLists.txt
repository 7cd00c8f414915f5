holdfast_library(sql SOURCES sqlite.cpp PUBLIC base PRIVATE SQLite::SQLite3)
holdfast_library(store
    SOURCES applications.cpp archive.cpp cells.cpp commit_log.cpp dealings.cpp ended_tasks.cpp history.cpp
            repair.cpp reserve.cpp rows.cpp schema.cpp soundness.cpp spare_copy.cpp store.cpp table.cpp
    PUBLIC ports sql
    PRIVATE loop wire xml Threads::Threads)
