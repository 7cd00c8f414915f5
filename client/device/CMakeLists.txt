holdfast_library(device
    SOURCES bus.cpp drivers.cpp flops.cpp hotplug.cpp icds.cpp masks.cpp merge.cpp prober.cpp record.cpp sighting.cpp
        unusable.cpp view.cpp watcher.cpp
    PUBLIC ports loop
    PRIVATE child task)
