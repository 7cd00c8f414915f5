// Decides whether two results of a work unit agree, for the validator of a server (docs/server.md).
#pragma once

#include "app/denoise/units.h"

namespace holdfast::denoise {

// Each directory holds the unit's results. Back ends round differently, so samples may differ by one level.
Status compare(const Job& job, const Unit& unit, const Path& one, const Path& other);

}  // namespace holdfast::denoise
