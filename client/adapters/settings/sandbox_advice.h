// Points out paths in holdfast.xml that open more, or less, than the user may think.
#pragma once

#include <vector>

#include "api/os/files.h"
#include "client/formats/settings/reader.h"

namespace holdfast {

std::vector<SettingsProblem> sandbox_advice(const OwnOptions& options, const Path& data_directory);

}  // namespace holdfast
