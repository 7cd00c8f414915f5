// The cross-project identifiers of the user and of the host, by which statistics sites and wallets join their records.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

// That of the oldest attached account with the same e-mail address. A server takes it in place of its own.
std::string user_cpid(const State& state, const Project& project);

// Gives the host a new identifier if the project has taken it for a copy of another. Comes before the host's number
// is taken from the reply.
void renew_host_cpid(Context& context, const Project& project, const SchedulerReply& reply);

}  // namespace holdfast
