// What splitting leaves for joining: which results make up which output. The submitter's files may be gone by then.
#pragma once

#include "app/denoise/job.h"

namespace holdfast::denoise {

struct Share {
    std::uint32_t unit = 0;
    std::uint32_t file = 0;  // among the unit's results
    Format format;
};

struct Output {
    std::string name;           // in the output folder; empty if the job is a single picture
    std::vector<Share> shares;  // from top to bottom
};

Status write_manifest(const Path& directory, const Settings& settings, const std::vector<Output>& outputs);

// Fails if the job was split with other settings.
Result<std::vector<Output>> read_manifest(const Path& directory, const Settings& settings);

}  // namespace holdfast::denoise
