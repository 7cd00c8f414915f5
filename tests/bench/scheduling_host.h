// A random volunteer's computer and projects, for the scheduling benchmark.
#pragma once

#include "tests/sim/world.h"

namespace holdfast::sim {

// Sets up cards, projects and settings, and schedules the outages and restarts of so long a time.
void populate(World& world, Seconds time);

bool are_estimates_fair(const World& world);  // within a factor of two, for every task

}  // namespace holdfast::sim
