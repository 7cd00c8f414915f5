// Keeps projects/ and slots/ in the data directory.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/core/ports/slots.h"

namespace holdfast {

class Worker;

// For an error that has no caller to return to.
// Called on the loop's thread with a sentence for the log, perhaps from inside a call to the adapter. May be empty.
using Warn = std::function<void(const std::string&)>;

std::unique_ptr<Slots> make_slots(Worker& worker, const Path& data_directory, Warn warn = {});

}  // namespace holdfast
