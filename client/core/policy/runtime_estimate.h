// How long tasks take, card by card, and which project is furthest behind its resource share.
#pragma once

#include "client/core/policy/snapshot.h"

namespace holdfast {

// Deadlines are planned for as if every task took this many times its estimate.
inline constexpr double safety_factor = 2;

// A second of computing takes this long by the clock. Servers estimate it the same way.
double wall_factor(const Snapshot& snapshot, const Resource& resource);

// A server's figures are for the best card. This is how many times longer another takes.
double slowdown(const Snapshot& snapshot, const Device* device);
double promised_flops(const Snapshot& snapshot, const AppVersion& version);

bool is_measured(const Snapshot& snapshot, const AppVersion& version);  // on any device

// A null device is the CPU, or a card that is not known.
double seconds_per_flop(const Snapshot& snapshot, const AppVersion& version, const Device* device);

Progress progress_of(const Snapshot& snapshot, const Task& task);
Seconds time_left(const Snapshot& snapshot, const Task& task, const Device* device);

// The card that the task runs on, else last ran on, else the best that it could.
const Device* likely_card(const Snapshot& snapshot, const Task& task);
Seconds time_left(const Snapshot& snapshot, const Task& task);  // on that card

// The elapsed time after which the project wants the task given up.
Seconds time_limit(const Snapshot& snapshot, const Task& task, const Device* device);

// The elapsed time after which it is given up. It never shrinks, and grows where the volunteer gives the task a slower
// card or less of a card or the CPUs than its project expects. A task that is not CPU-intensive has none.
Seconds time_limit_of_run(const Snapshot& snapshot, const ActiveTask& run);

// Moves a measured speed towards that of a task that has just succeeded. Some tasks find that there is nothing to do,
// so one that takes under a tenth of what was expected teaches little, unless several in a row do.
void learn_speed(Pairing& pairing, double expected_seconds_per_flop, const Task& task);

// The rate at which a run counts against its project's share.
double charged_flops(const Snapshot& snapshot, const ActiveTask& run);
double recent_work(const Settings& settings, const Project& project, WallTime now);

// This project's part of all resource shares.
double share_fraction(const State& state, const Project& project);

Seconds time_slice(const Snapshot& snapshot);

// Work for each unit of resource share. The project with the least goes first.
using ProjectPriorities = std::map<ProjectId, double>;
double per_share(const Project& project, double operations);

// What a task is expected to do in its next time slice.
double work_of_slice(const Snapshot& snapshot, const ActiveTask& run);

// By recent work, and the coming time slice of each run that is not paused.
ProjectPriorities project_priorities(const Snapshot& snapshot);

}  // namespace holdfast
