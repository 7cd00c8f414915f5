// Migrates the settings files. Debian symlinks the stock client's into /etc, and no other symlink is followed.
#include "client/adapters/boinc_import/migrate/data_files.h"

#include "api/base/text.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/settings/file_io.h"

namespace holdfast {
namespace {

constexpr std::string_view password_name = "gui_rpc_auth.cfg";

// The file in /etc, if the name in the data directory is the known symlink to it. Else that name itself.
Path locate(const SettingsPlace& place, const std::string& name) {
    Path own = place.data.path / name;
    if (place.linked_into.empty()) return own;
    std::error_code error;
    const Path target = read_symlink(own, error);
    Path known = (place.linked_into / name).lexically_normal();
    return !error && (place.data.path / target).lexically_normal() == known ? known : own;
}

Status write_one(const SettingsPlace& to, const std::string& name, const std::string& bytes) {
    const Path path = locate(to, name);
    if (read_plain_file(path) == bytes) return {};
    const Path own = to.data.path / name;
    // The file in /etc must be no symlink itself.
    if (const auto file = path == own ? Result<Fd>() : open_regular(path, Open::write); !file) return fail(file);
    return write_settings_file(own, path == own ? Links::refuse : Links::follow, bytes, /*keep_previous=*/true,
                               name == password_name ? 0640 : 0644);
}

}  // namespace

MigratedSettings read_migrated_settings(const SettingsPlace& from, WithPassword password) {
    const AsOwner owner(from.data);
    std::vector<std::string> names{"cc_config.xml", "global_prefs_override.xml", "remote_hosts.cfg"};
    if (password == WithPassword::yes) names.emplace_back(password_name);
    MigratedSettings settings;
    for (const std::string& name : names) {
        auto bytes = read_plain_file(locate(from, name));
        if (!bytes) settings.left.push_back(fmt::format("{} is left behind: {}.", name, bytes.error().message));
        // Debian's password is blank, which would let anybody in.
        if (bytes && !trim(*bytes).empty()) settings.files.emplace_back(name, std::move(*bytes));
    }
    return settings;
}

Status write_migrated_settings(const SettingsPlace& to, const MigratedSettings& settings) {
    const AsOwner owner(to.data);
    for (const auto& [name, bytes] : settings.files) {
        if (Status written = write_one(to, name, bytes); !written) return written;
    }
    return {};
}

}  // namespace holdfast
