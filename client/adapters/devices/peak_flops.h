// A card's peak speed, reckoned as the stock client does, since servers size work by it.
#pragma once

#include "client/adapters/devices/driver_device.h"

namespace holdfast::device {

double peak_flops(const Sighting& sighting);

// Why that is only a guess; empty if it is not.
std::string speed_warning(const Sighting& sighting);

}  // namespace holdfast::device
