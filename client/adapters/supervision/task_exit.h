// Whether a finish file can be believed. Applications flush nothing, so after a power cut it may be there without
// the outputs that were written before it.
#pragma once

#include <vector>

#include "api/os/files.h"

namespace holdfast {

inline constexpr const char* boot_mark = "holdfast_boot";
inline constexpr const char* flushed_mark = "holdfast_flushed";

// Before each run. Flushes nothing.
Status mark_boot(const Path& slot);

// If the application has finished well: flushes those of the outputs that exist, with the directories that name them,
// and then leaves a mark. They are given relative to the slot.
Status flush_finished(const Path& slot, const std::vector<Path>& outputs);

// The outputs were flushed; or the application was seen to end, and the computer has not gone down since it began.
bool is_finish_sound(const Path& slot, bool end_recorded);

}  // namespace holdfast
