// A slot around one run: seeing the last process out, readying it for the next, and reading what that left.
#pragma once

#include "api/channel/shared_memory.h"
#include "client/adapters/supervision/linux/supervisor_protocol.h"
#include "client/core/model/process_exit.h"

namespace holdfast {

// Locks the slot's directory, which the application cannot delete from under the lock. False while an earlier
// supervisor holds it, or while an application without one is still there; that one is killed.
bool take_slot(const Fd& slot);

struct ReadySlot {
    SharedMemory memory;
    Fd stderr_file;
};

// Removes the traces of the last run. Flushes nothing, since a card may be waiting.
Result<ReadySlot> ready_slot(const Path& path, const Fd& slot, const std::string& init_data);

ProcessEnd end_from_status(int wait_status);
ProcessEnd read_end(const Path& slot, const std::optional<EndRecord>& record);

// Of a run that an earlier client began. A finish that a power cut may have hollowed out counts as an unknown end.
ProcessEnd read_missed_end(const Path& slot);

}  // namespace holdfast
