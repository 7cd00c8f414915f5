// The cards on the PCI bus, as the kernel lists them without asking their drivers.
#pragma once

#include <vector>

#include "api/os/files.h"
#include "client/core/model/ids.h"

namespace holdfast::device {

// Names the directory that holds sys/, proc/ and dev/, if that is not /.
inline constexpr const char* root_variable = "HOLDFAST_DEVICE_ROOT";

struct BusCard {
    std::string address;
    Resource resource;
    std::string model;               // "10de:2231"
    std::string kernel_driver;       // empty if none is bound
    std::vector<std::string> nodes;  // names in /dev/dri
};

std::vector<BusCard> scan_bus(const Path& root);  // in the order of their addresses

Path pci_directory(const Path& root, const std::string& address);

}  // namespace holdfast::device
