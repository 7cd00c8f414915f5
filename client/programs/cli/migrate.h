// holdfast export and holdfast migrate: writing BOINC's state files, and moving between the two services.
#pragma once

#include "client/adapters/boinc_import/migrate/migration.h"
#include "client/programs/cli/commands.h"

namespace holdfast::cli {

Status export_state(const Invocation& invocation);

// Unless `agreed`, it asks on standard input.
Status migrate(MigrationRequest request, const Invocation& invocation);

}  // namespace holdfast::cli
