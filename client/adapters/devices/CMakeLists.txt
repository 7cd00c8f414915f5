holdfast_library(devices
    SOURCES driver_device.cpp drivers.cpp choose_visibility_masks.cpp icds.cpp merge.cpp peak_flops.cpp probe_protocol.cpp
            prober.cpp unusable.cpp visibility_masks.cpp xid_watcher.cpp
            linux/hotplug.cpp linux/pci_bus.cpp
    PUBLIC ports loop
    PRIVATE child supervisor_link)
