holdfast_library(policy
    SOURCES appetite.cpp cards.cpp ceiling.cpp contact.cpp courtesy.cpp deadlines.cpp disk.cpp estimate.cpp failure.cpp
            fetch.cpp forecast.cpp hints.cpp homing.cpp hours.cpp outages.cpp plan.cpp refit.cpp rerun.cpp rooms.cpp
            sandboxing.cpp scarcity.cpp shares.cpp snapshot.cpp stall.cpp task_limits.cpp transfer_failure.cpp
            turns.cpp usage.cpp
    PUBLIC model)
