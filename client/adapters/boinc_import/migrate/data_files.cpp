#include "client/adapters/boinc_import/migrate/data_files.h"

#include <algorithm>
#include <array>

#include "api/base/text.h"
#include "api/os/file_info.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/settings/file_io.h"

namespace holdfast {
namespace {

constexpr int deepest = 64;

bool is_data_folder(std::string_view name) {
    return name == "projects" || name == "slots" || name == "notices";
}

bool holds_a_key(std::string_view name) {
    return name == "acct_mgr_login.xml" || name == "project_init.xml" || is_named_like(name, "sched_re", ".xml");
}

bool is_data_file(std::string_view name) {
    constexpr std::array<std::string_view, 5> files{"acct_mgr_url.xml", "all_projects_list.xml",
                                                    "daily_xfer_history.xml", "global_prefs.xml", "time_stats_log"};
    return is_data_folder(name) || holds_a_key(name) || std::ranges::count(files, name) > 0 ||
           is_named_like(name, "statistics_", ".xml") || is_named_like(name, "master_", ".xml") ||
           is_named_like(name, "job_log_", ".txt");
}

struct Listing {
    Fd directory;
    std::vector<std::string> names;
};

Result<Listing> list(const Fd& parent, const std::string& name) {
    Result<Fd> directory = open_directory(parent, name);
    auto names = directory ? names_in(*directory) : fail(directory);
    if (!names) return fail(names);
    return Listing{std::move(*directory), std::move(*names)};
}

// Refuses symlinks at the top: their targets would be left behind, or may not be the client's at all.
Result<Listing> list_data_files(const OwnedDirectory& from) {
    const AsOwner owner(from);
    auto top = open_directory(from.path).and_then([](const Fd& directory) { return list(directory, "."); });
    if (!top) return top;
    std::erase_if(top->names, [](const std::string& name) { return !is_data_file(name); });
    std::vector<Path> paths(top->names.begin(), top->names.end());
    if (const auto projects = list(top->directory, "projects")) {
        for (const std::string& name : projects->names) paths.push_back(Path("projects") / name);
    }
    for (const Path& path : paths) {
        if (link_info(from.path / path).value_or(FileInfo()).is_symlink()) {
            return fail("{} is a link, which is not followed; put what it leads to in its place",
                        printable(to_utf8(from.path / path)));
        }
    }
    return top;
}

class Copier {
public:
    Copier(const OwnedDirectory& from, const OwnedDirectory& to) : from_(from), to_(to) {}

    Status copy_all(const Listing& source, const Fd& target, const Path& where, int depth) const {
        if (depth > deepest) return fail("{} is nested too deeply", printable(to_utf8(where)));
        for (const std::string& name : source.names) {
            if (Status copied = copy(source.directory, target, where / name, depth); !copied) return copied;
        }
        const Status synced = sync_file(target);
        return synced ? synced : fail_system(synced.error(), "cannot flush " + printable(to_utf8(where)));
    }

private:
    // Sockets, pipes and devices hold nothing.
    Status copy(const Fd& source, const Fd& target, const Path& path, int depth) const {
        const std::string name = to_utf8(path.filename());
        const Result<FileInfo> info = as_owner(from_, [&] { return link_info(source, name); });
        Status status = info ? Status() : fail(info);
        if (info && info->is_directory()) return copy_directory(source, target, path, depth);
        if (info && info->is_symlink()) status = copy_symlink(source, target, name);
        if (info && info->is_regular()) {
            const unsigned mode = depth == 0 && holds_a_key(name) ? secret_mode : (info->mode & 0755) | 0600;
            status = copy_file(source, target, name, mode);
        }
        return status ? status : fail("cannot copy {}: {}", printable(to_utf8(path)), status.error().message);
    }

    Status copy_directory(const Fd& source, const Fd& target, const Path& path, int depth) const {
        const std::string name = to_utf8(path.filename());
        const auto inner = as_owner(from_, [&] { return list(source, name); });
        const auto made = as_owner(
            to_, [&] { return make_directory(target, name).and_then([&] { return open_directory(target, name); }); });
        if (inner && made) return copy_all(*inner, *made, path, depth + 1);
        return fail("cannot copy {}: {}", printable(to_utf8(path)), (inner ? made.error() : inner.error()).message);
    }

    Status copy_symlink(const Fd& source, const Fd& target, const std::string& name) const {
        const auto text = as_owner(from_, [&] { return symlink_target(source, name); });
        return text ? as_owner(to_, [&] { return create_symlink(target, name, *text); }) : fail(text);
    }

    Status copy_file(const Fd& source, const Fd& target, const std::string& name, unsigned mode) const {
        const auto file = as_owner(from_, [&] { return open_regular(source, name, Open::read); });
        return file ? as_owner(to_, [&] { return copy_into(*file, target, name, mode); }) : fail(file);
    }

    const OwnedDirectory& from_;
    const OwnedDirectory& to_;
};

Status move_entry(const Fd& from, const Fd& to, const std::string& name) {
    return remove_tree(to, name).and_then([&] { return rename_entry(from, name, to, name); });
}

// What else is in the folder stays, such as the user's own programs for a project that has been detached.
Status move_contents(const Fd& from, const Fd& to, const std::string& name) {
    const auto target = list(to, name);
    if (!target) return move_entry(from, to, name);
    const auto source = list(from, name);
    if (!source) return fail(source);
    for (const std::string& each : source->names) {
        if (Status moved = move_entry(source->directory, target->directory, each); !moved) return moved;
    }
    return sync_file(target->directory);
}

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

Result<double> data_file_bytes(const OwnedDirectory& from) {
    const auto listing = list_data_files(from);
    if (!listing) return fail(listing);
    const AsOwner owner(from);
    double bytes = 0;
    for (const std::string& name : listing->names) bytes += tree_size(listing->directory, name).bytes;
    return bytes;
}

Status copy_data_files(const OwnedDirectory& from, const OwnedDirectory& to) {
    const auto listing = list_data_files(from);
    if (!listing) return fail(listing);
    const auto incoming = as_owner(to, [&]() -> Result<Fd> {
        const Status removed =
            open_directory(to.path).and_then([](const Fd& top) { return remove_tree(top, incoming_name); });
        if (!removed) return fail(removed);
        if (const Status made = make_directory(to.path / incoming_name, 0700); !made)
            return fail_system(made.error(), "cannot write in " + to_utf8(to.path));
        return open_directory(to.path / incoming_name);
    });
    return incoming ? Copier(from, to).copy_all(*listing, *incoming, from.path, 0) : fail(incoming);
}

Status remove_data_files(const OwnedDirectory& from) {
    const auto listing = list_data_files(from);
    if (!listing) return fail(listing);
    const AsOwner owner(from);
    for (const std::string& name : listing->names) {
        if (Status removed = remove_tree(listing->directory, name); !removed) return removed;
    }
    return {};
}

Status unpack_data_files(const OwnedDirectory& to) {
    const AsOwner owner(to);
    const auto top = open_directory(to.path);
    const auto incoming = top ? list(*top, incoming_name) : fail(top);
    if (!incoming) return fail(incoming);
    for (const std::string& name : incoming->names) {
        Status moved;
        if (is_data_folder(name)) {
            moved = move_contents(incoming->directory, *top, name);
        } else if (is_data_file(name) || is_named_like(name, "account_", ".xml")) {
            moved = move_entry(incoming->directory, *top, name);
        }
        if (!moved) return moved;
    }
    return {};
}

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

Result<OwnedDirectory> find_owned_directory(const Path& path) {
    std::error_code error;
    const Path real = std::filesystem::canonical(path, error);
    if (error) return fail_system(error, "cannot find " + to_utf8(path));
    const Result<FileInfo> info = file_info(real);
    if (!info || !info->is_directory()) return fail("{} is not a directory", to_utf8(path));
    if (!is_superuser() && current_user() != info->owner)
        return fail("{} belongs to another user; run this with sudo", to_utf8(path));
    return OwnedDirectory{real, info->owner, info->group};
}

}  // namespace holdfast
