// Keeps projects/ and slots/ in the data directory.
#pragma once

#include <memory>

#include "api/os/files.h"
#include "client/adapters/slots/warn.h"
#include "client/core/ports/slots.h"

namespace holdfast {

class Worker;

std::unique_ptr<Slots> make_slots(Worker& worker, const Path& data_directory, Warn warn = {});

}  // namespace holdfast
