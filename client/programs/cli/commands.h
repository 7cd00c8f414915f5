// The subcommands, apart from the reading of their flags.
#pragma once

#include <cstdio>

#include "client/adapters/boinc_import/migrate/migration.h"
#include "client/programs/shared/invocation.h"

namespace holdfast::cli {

Status show_status(const Invocation& invocation);
Status show_devices(const Invocation& invocation);
Status show_tasks(const Invocation& invocation);
Status show_history(const Invocation& invocation);
Status show_why(const Invocation& invocation);
Status show_logs(const Invocation& invocation);

Status doctor(const Invocation& invocation);
Status check(const Invocation& invocation);  // the settings files in `words`, or else those of the data directory
Status open_web(const Invocation& invocation);
Status get_config(const Invocation& invocation);
Status set_config(const Invocation& invocation);  // with no value, takes the setting out

Status attach(const Invocation& invocation);
Status detach(const Invocation& invocation);
Status update(const Invocation& invocation);
Status pause(const Invocation& invocation);
Status drain(const Invocation& invocation);
Status exclude(const Invocation& invocation);
Status resume(const Invocation& invocation);
Status abort(const Invocation& invocation);
Status quit(const Invocation& invocation);

Status submit(const Invocation& invocation);
Status wait(const Invocation& invocation);
Status show_jobs(const Invocation& invocation);

Status export_state(const Invocation& invocation);
Status migrate(MigrationRequest request, const Invocation& invocation);  // unless `agreed`, it asks first

// own_client_or_service.cpp: after a `submit` a machine may have two clients, the user's own and the service. With no
// --dir, a command must reach the one that it concerns. While only one runs, each of these just does the action.
using Action = Status (*)(const Invocation&);
Status on_both_clients(Action action, const Invocation& invocation);   // on each that knows the name
Status on_either_client(Action action, const Invocation& invocation);  // on the first that knows it
Status on_own_client(Action action, const Invocation& invocation);     // and says that there is another

// prompts.cpp
Status ask_to_go_on(std::FILE* stream);  // a failure unless the answer is yes

// One line of standard input, without its end. On a terminal it asks first, and does not show what is typed.
Result<std::string> read_secret(std::string_view what);

}  // namespace holdfast::cli
