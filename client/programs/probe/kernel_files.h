// What /sys and /proc tell about cards and their users. These files are the drivers', so reading them can hang too.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/adapters/devices/probe_protocol.h"

namespace holdfast::probe {

std::string amd_serial(const std::string& pci_address);  // empty if the card has none

// Corrects the domain of an address whose driver does not tell it, if the bus leaves no doubt.
std::string with_domain(const std::string& pci_address);

device::Record sysfs_sample(const std::string& pci_address);

std::vector<device::Record> places_by_fdinfo(const std::set<int>& pids);
std::vector<device::Record> places_by_nodes(const std::set<int>& pids);

}  // namespace holdfast::probe
