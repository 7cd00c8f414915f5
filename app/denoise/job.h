// Denoising as the user asks for it: a picture or a folder of them, and the settings.
#pragma once

#include <span>

#include "api/runtime/run.h"
#include "app/denoise/frame.h"

namespace holdfast::denoise {

using kernels::denoise::Settings;

struct Job {
    Path in;
    Path out;
    Settings settings;
};

// From the numbers on the command line.
Result<Settings> make_settings(double h, std::int64_t search, std::int64_t block);

// As flags, which make_settings turns into exactly the same settings.
std::string flags_for(const Settings& settings);

// Tells these frames with these settings from any others.
std::string identity_of(const Settings& settings, std::span<const Frame> frames);

// Finds what would keep a picture from being written to `file`, which is where `name` really is.
Status check_output(const Path& name, const Path& file);

// Checks every input and output, and creates the folder for the outputs. A folder's frames are in order of name.
Result<std::vector<Frame>> find_frames(const Job& job, const runtime::Resolve& resolve);

// `file_threads` is how many processors may decode and encode files.
std::unique_ptr<runtime::Computation> make_computation(const Settings& settings, std::vector<Frame> frames,
                                                       unsigned file_threads);

}  // namespace holdfast::denoise
