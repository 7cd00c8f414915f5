// What the fixtures of the client's database hold. Once a fixture is committed, its sample never changes.
#pragma once

#include "api/os/path.h"
#include "client/core/ports/store.h"

namespace holdfast::test {

inline constexpr Now sample_time{MonoTime(Seconds(5000)), WallTime(Seconds(1'800'000'000))};

State sample_state(int format);

// Names every record of the state, and adds incidents and ended tasks.
Changes sample_changes(const State& state);

// The SQL that defines each table and index, without spaces and comments.
std::vector<std::string> table_definitions(const Path& file);

}  // namespace holdfast::test
