// The settings files, as managers read and write them.
#pragma once

#include <functional>

#include "api/os/files.h"
#include "client/formats/settings/settings_access.h"

namespace holdfast {

class ManagedFiles final : public SettingsAccess {
public:
    ManagedFiles(Path directory, std::function<void()> read_again)
        : directory_(std::move(directory)), read_again_(std::move(read_again)) {}

    Result<std::string> read(const std::string& name) override;
    Status write(const std::string& name, std::string_view text) override;
    void reload() override { read_again_(); }

private:
    Path directory_;
    std::function<void()> read_again_;
};

}  // namespace holdfast
