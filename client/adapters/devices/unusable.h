// Says why a card that is on the bus is shown by no driver.
#pragma once

#include <vector>

#include "client/adapters/devices/merge.h"

namespace holdfast::device {

std::vector<UnusableCard> unusable_cards(const std::vector<BusCard>& bus, const std::vector<Source>& sources,
                                         const std::vector<Card>& cards, const Search& search,
                                         const Environment& environment, const Path& root);

}  // namespace holdfast::device
