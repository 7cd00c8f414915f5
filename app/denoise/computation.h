// Denoising as the runtime drives it. The steps are those of each frame's schedule, one frame after another.
#pragma once

#include "app/denoise/job.h"

namespace holdfast::denoise {

// `file_threads` is how many processors may decode and encode files.
std::unique_ptr<runtime::Computation> make_computation(const Settings& settings, std::vector<Frame> frames,
                                                       unsigned file_threads);

}  // namespace holdfast::denoise
