// Answers a scheduler request: takes in what it reports, and hands out work.
#pragma once

#include <string>
#include <string_view>

#include "client/adapters/local_jobs/store.h"

namespace holdfast::local {

struct Exchange {
    std::string reply;
    bool work_unasked_for = false;  // its reports left work for a processor that the client did not ask for
};

// On failure nothing has changed, and the client should try again.
Result<Exchange> answer_request(Store& store, const Identity& identity, std::string_view bytes);

}  // namespace holdfast::local
