// What the settings would be if one file held other bytes.
#pragma once

#include "client/wire/settings.h"

namespace holdfast {

struct SettingsPreview {
    Settings settings;
    SettingsReading reading;  // of that file alone
};

}  // namespace holdfast
