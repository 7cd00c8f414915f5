// holdfast export and holdfast migrate: handing the work to the stock client, and taking it over. They need no client.
#pragma once

#include "client/cli/commands.h"
#include "client/migrate/migration.h"

namespace holdfast::cli {

Status export_state(const Invocation& invocation);

// Unless `agreed`, it asks on standard input.
Status migrate(MigrationRequest request, const Invocation& invocation);

}  // namespace holdfast::cli
