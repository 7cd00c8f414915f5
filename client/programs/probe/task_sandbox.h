// Puts the probe under a task's rules, as far as the cards go.
#pragma once

#include <vector>

#include "api/os/files.h"

namespace holdfast::probe {

// The device files stay hidden for the rest of the process's life. After a failure the action has not run.
Status run_in_task_sandbox(std::vector<Path> hidden_nodes, const std::function<void()>& action);

}  // namespace holdfast::probe
