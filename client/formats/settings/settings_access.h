// What managers may do with the settings files.
#pragma once

#include <string>
#include <string_view>

#include "api/base/result.h"

namespace holdfast {

// A name is a path within the data directory, such as "cc_config.xml".
class SettingsAccess {
public:
    virtual ~SettingsAccess() = default;

    virtual Result<std::string> read(const std::string& name) = 0;             // empty if there is no such file
    virtual Status write(const std::string& name, std::string_view text) = 0;  // empty removes it
    virtual void reload() = 0;  // when it returns, the files' settings are in force
};

}  // namespace holdfast
