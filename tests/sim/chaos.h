// A random host with everything going wrong, and then nothing, until all its work has ended.
#pragma once

#include "tests/sim/world.h"

namespace holdfast::sim {

// Gives the end of the client's log. Throws a Breach.
std::string live_through(World& world);

// What went wrong with this seed, after the end of the log.
std::optional<std::string> breach_at(std::uint64_t seed, bool echoes_log = false);

}  // namespace holdfast::sim
