// Takes a computation from its checkpoint to its result, alone or under a client.
#pragma once

#include <functional>
#include <memory>

#include "api/runtime/computation.h"
#include "api/runtime/options.h"

namespace holdfast::runtime {

// Gives the file that a name on the command line stands for: under a client, the name is that of a link file.
using Resolve = std::function<Path(const Path&)>;

// Reads the job's input.
using Prepare = std::function<Result<std::unique_ptr<Computation>>(const Resolve&)>;

// Returns the exit status. Call it from main(), before starting any thread. Under a client it ends the process;
// alone, it may be called again for another job.
int run(const Options& options, const Prepare& prepare);

}  // namespace holdfast::runtime
