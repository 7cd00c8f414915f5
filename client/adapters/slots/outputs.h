// Takes what a task has produced out of its slot.
#pragma once

#include "api/os/files.h"
#include "client/core/ports/slots.h"

namespace holdfast {

Result<Collected> collect_slot(const Path& data_directory, const SlotPlan& plan, CollectOptions options);

std::string slot_stderr(const Path& data_directory, int slot);  // its tail

// The slot, and the outputs that lie in the project's directory.
double task_bytes(const Path& data_directory, const SlotPlan& plan);

}  // namespace holdfast
