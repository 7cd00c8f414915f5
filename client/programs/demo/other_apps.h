// The other two applications, each on a small job whose answer is known.
#pragma once

#include "client/programs/demo/scratch_client.h"
#include "client/programs/shared/local_services.h"

namespace holdfast::demo {

// Each gives a line for the summary.
Result<std::string> test_a_prime(const ScratchClient& scratch, const cli::Local& local, const std::string& backend);
Result<std::string> denoise_a_picture(const ScratchClient& scratch, const cli::Local& local,
                                      const std::string& backend);

}  // namespace holdfast::demo
