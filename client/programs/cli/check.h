// holdfast check: says what is wrong with settings files, and what they do. It needs no client.
#pragma once

#include "client/programs/cli/commands.h"

namespace holdfast::cli {

// The files are in `words`. With none, those of the data directory. Fails if any has a mistake.
Status check(const Invocation& invocation);

}  // namespace holdfast::cli
