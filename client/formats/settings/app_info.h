// Reads app_info.xml, in which a user lists their own programs for a project (anonymous platform).
// adapters/settings/settings_files.h loads and watches the file.
#pragma once

#include <functional>

#include "client/formats/settings/reader.h"

namespace holdfast {

enum class OnDisk { absent, plain, executable };

// Looks in the project's directory. An empty one finds everything.
using FileLookup = std::function<OnDisk(const std::string& name)>;

// A version that a mistake may have changed is kept with a defect, so that its tasks wait and do not fail.
SettingsReading read_app_info(std::string_view bytes, AppInfo& info, const FileLookup& on_disk);

}  // namespace holdfast
