#include "client/adapters/boinc_import/migrate/settings.h"

#include "api/base/text.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/formats/settings/file_mode.h"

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
    const std::string old = read_plain_file(path).value_or("");
    if (old == bytes) return {};
    const Result<FileInfo> info = link_info(path);
    const unsigned usual = info && info->is_regular() ? info->mode & 0666 : name == password_name ? 0640 : 0644;
    const unsigned mode = settings_mode(bytes, settings_mode(old, usual));
    const Path own = to.data.path / name;
    if (!old.empty()) {
        if (Status kept = write_file(to_utf8(own) + ".previous", old, Sync::yes, mode); !kept) return kept;
    }
    if (path == own) return write_file(path, bytes, Sync::yes, mode);
    // The stock client may write the files in /etc, but not their directory.
    const auto file = open_regular(path, Open::write | Open::truncate);
    return file ? write_all(*file, bytes).and_then([&] { return sync_path(path); }) : fail(file);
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
