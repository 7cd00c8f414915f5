// The denoising tables of the kernel benchmark.
#pragma once

#include "api/os/files.h"

namespace holdfast::bench {

// Whether all our results were right. Without `opencv`, the path of the peer, the GPU rows have no ratio.
bool bench_denoise(const Path& opencv);

}  // namespace holdfast::bench
