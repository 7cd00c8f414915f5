// A card's peak speed, reckoned as the stock client does, since servers size work by it.
#pragma once

#include "client/device/sighting.h"

namespace holdfast::device {

double peak_flops(const Sighting& sighting);

}  // namespace holdfast::device
