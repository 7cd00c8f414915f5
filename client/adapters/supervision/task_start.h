// Turns the engine's wish to start a task into a command, an environment and an init_data.xml.
#pragma once

#include "client/adapters/supervision/device_locks.h"
#include "client/adapters/supervision/linux/supervisor_protocol.h"
#include "client/core/ports/processes.h"

namespace holdfast {

struct LaunchPlan {
    SupervisorPlan supervisor;
    std::vector<DeviceId> cards;  // one for each claim
    std::string init_data;
    Seconds checkpoint_cpu{};
    std::vector<std::string> output_names;  // as the application knows them
};

Result<LaunchPlan> plan_launch(const Launch& launch, const Path& data_directory, const LockDirectory& locks);

// By BOINC's rules, which are not a shell's: only a word that begins with a quote is quoted, and nothing escapes.
std::vector<std::string> split_command_line(std::string_view line);

}  // namespace holdfast
