// Checks settings files where they lie, for `holdfast check`. It needs no client.
#pragma once

#include "api/os/files.h"
#include "client/formats/settings/card_demand.h"
#include "client/formats/settings/check.h"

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

}  // namespace holdfast
