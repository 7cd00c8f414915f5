// Which field of each record goes into which column. The key's columns come first.
#pragma once

#include "client/adapters/store/cells.h"
#include "client/core/model/event_log.h"
#include "client/core/model/state.h"

namespace holdfast {

void describe_row(Cells& cells, ClientRecord& client);
void describe_row(Cells& cells, Project& project);
void describe_row(Cells& cells, AppVersion& version);
void describe_row(Cells& cells, File& file);
void describe_row(Cells& cells, Task& task);
void describe_row(Cells& cells, Device& device);
void describe_row(Cells& cells, std::pair<PairingKey, Pairing>& pairing);
void describe_row(Cells& cells, Incident& incident);

}  // namespace holdfast
