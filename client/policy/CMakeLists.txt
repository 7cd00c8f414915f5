holdfast_library(policy
    SOURCES cards.cpp estimate.cpp failure.cpp fetch.cpp forecast.cpp hints.cpp rerun.cpp homing.cpp plan.cpp rooms.cpp
            snapshot.cpp stall.cpp usage.cpp
            courtesy.cpp hours.cpp
    PUBLIC model)
target_sources(policy PRIVATE sandboxing.cpp)
