// Checks settings files where they lie, for `holdfast check`. It needs no client.
#pragma once

#include <vector>
#include "api/os/files.h"
#include "client/formats/settings/check.h"
#include "client/formats/settings/gpu_count_check.h"
#include "client/formats/settings/reader.h"

namespace holdfast {

// Misnamed and misplaced ones too, so that they can be pointed out.
std::vector<Path> settings_files_in(const Path& data_directory);

// Each is called only when a file needs it.
struct HostQueries {
    std::function<std::vector<std::string>(const Path& data_directory, const std::string& project)> applications;
    std::function<CardCounts(const Path& data_directory)> cards;
};

// The problems name no file.
SettingsCheck check_file_on_disk(const Path& path, const HostQueries& host);

// Points out paths in holdfast.xml that open more, or less, than the user may think.
std::vector<SettingsProblem> sandbox_advice(const OwnOptions& options, const Path& data_directory);

}  // namespace holdfast
