// The variables by which each vendor's drivers hide cards from a process.
#pragma once

#include <string>
#include <vector>

#include "client/adapters/devices/environment.h"
#include "client/adapters/devices/merge.h"

namespace holdfast::device {

enum class MaskBy { uuid, number };

// Shows these cards and hides all others. With no cards, hides every one.
EnvironmentChanges masks_for(const std::vector<KnownCard>& cards, MaskBy by);

// Lifts every mask that we inherited.
EnvironmentChanges no_masks(const Environment& environment);

// The inherited variables that can hide cards of this kind; with no kind, of any.
std::vector<std::string> inherited_masks(const Environment& environment, const Resource& kind = {});

}  // namespace holdfast::device
