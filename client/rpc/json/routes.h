// From a request that has been let in to its reply, whichever listener it came by.
#pragma once

#include "client/rpc/json/call.h"

namespace holdfast::web {

Reply route(Call& call);

}  // namespace holdfast::web
