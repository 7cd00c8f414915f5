// The columns for what the client and a project keep besides work: managers, proxies, links, feeds and statistics.
#pragma once

#include "client/adapters/store/cells.h"
#include "client/core/model/state.h"

namespace holdfast {

void describe_account_columns(Cells& row, ClientRecord& client);
void describe_account_columns(Cells& row, Project& project);

}  // namespace holdfast
