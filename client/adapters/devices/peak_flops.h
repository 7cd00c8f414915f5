// A card's peak speed, estimated as the stock client does, since servers size work by it.
#pragma once

#include "client/adapters/devices/driver_device.h"

namespace holdfast::device {

double peak_flops(const DriverDevice& driver_device);

// Why that is only a guess; empty if it is not.
std::string speed_warning(const DriverDevice& driver_device);

}  // namespace holdfast::device
