// After a `submit` a machine may have two clients: the user's own and the service. With no --dir, an order must reach
// the one that it concerns.
#pragma once

#include "client/programs/cli/commands.h"

namespace holdfast::cli {

using Action = Status (*)(const Invocation&);

// While only one client runs, each of these just does the action.
Status on_both_clients(Action action, const Invocation& invocation);   // on each that knows the name
Status on_either_client(Action action, const Invocation& invocation);  // on the first that knows it
Status on_own_client(Action action, const Invocation& invocation);     // and says that there is another

}  // namespace holdfast::cli
