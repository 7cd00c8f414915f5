// Joins what the drivers saw into one record for each card.
#pragma once

#include <vector>

#include "client/adapters/devices/environment.h"
#include "client/adapters/devices/pci_bus.h"
#include "client/adapters/devices/prober.h"
#include "client/core/ports/drivers.h"

namespace holdfast::device {

// One driver's part in a discovery.
struct Source {
    Api api = Api::cuda;
    Icd icd;
    ProbeReport report;                  // under the masks that we inherited
    std::vector<DriverDevice> unmasked;  // without them
};

// A card on one OpenCL platform, counted with no mask set.
struct PlatformDevice {
    Icd icd;
    DriverDevice driver_device;
    int among_its_vendor = 0;
};

// A card, and what it takes to find it again.
struct KnownCard {
    Card card;
    std::optional<DriverDevice> cuda;
    std::vector<PlatformDevice> opencl;  // the chosen platform first
    std::vector<std::string> nodes;      // names of its files in /dev and /dev/dri
};

struct Merged {
    std::vector<KnownCard> cards;
    std::vector<std::string> remarks;  // sentences on choices of platform that could not be honoured
};

Merged merge(const std::vector<Source>& sources, const std::vector<BusCard>& bus, const Search& search);

// Says why a card that is on the bus is shown by no driver.
std::vector<UnusableCard> unusable_cards(const std::vector<BusCard>& bus, const std::vector<Source>& sources,
                                         const std::vector<Card>& cards, const Search& search,
                                         const Environment& environment, const Path& root);

}  // namespace holdfast::device
