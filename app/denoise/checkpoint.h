// A job's progress as the bytes in a checkpoint.
#pragma once

#include <optional>
#include <span>

#include "app/denoise/pipeline.h"

namespace holdfast::denoise {

std::string encode_progress(const Progress& progress);

// Nothing if the bytes cannot come from a job of these frames.
std::optional<Progress> decode_progress(std::string_view bytes, std::span<const Frame> frames);

}  // namespace holdfast::denoise
