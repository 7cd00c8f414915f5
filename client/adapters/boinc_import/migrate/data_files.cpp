#include "client/adapters/boinc_import/migrate/data_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "api/base/text.h"
#include "api/channel/slot_files.h"
#include "api/os/file_info.h"
#include "api/os/posix/error.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/slots/directories.h"

namespace holdfast {
namespace {

constexpr int deepest = 64;
constexpr int directory_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

bool is_cargo_folder(std::string_view name) {
    return name == "projects" || name == "slots" || name == "notices";
}

bool holds_a_key(std::string_view name) {
    return name == "acct_mgr_login.xml" || name == "project_init.xml" || is_named_like(name, "sched_re", ".xml");
}

bool is_cargo(std::string_view name) {
    constexpr std::array<std::string_view, 5> files{"acct_mgr_url.xml", "all_projects_list.xml",
                                                    "daily_xfer_history.xml", "global_prefs.xml", "time_stats_log"};
    return is_cargo_folder(name) || holds_a_key(name) || std::count(files.begin(), files.end(), name) > 0 ||
           is_named_like(name, "statistics_", ".xml") || is_named_like(name, "master_", ".xml") ||
           is_named_like(name, "job_log_", ".txt");
}

struct Listing {
    Fd directory;
    std::vector<std::string> names;
};

Result<Listing> list(int parent, const std::string& name) {
    Fd directory(::openat(parent, name.c_str(), directory_flags));
    if (!directory) return fail_errno("cannot open {}", printable(name));
    auto names = names_in(directory);
    if (!names) return fail(names);
    return Listing{std::move(directory), std::move(*names)};
}

// A link here stands for something that would be left behind, or for something that is not the client's at all.
Result<Listing> list_cargo(const OwnedDirectory& from) {
    const AsOwner owner(from);
    auto top = list(AT_FDCWD, from.path);
    if (!top) return top;
    std::erase_if(top->names, [](const std::string& name) { return !is_cargo(name); });
    std::vector<Path> paths(top->names.begin(), top->names.end());
    if (const auto projects = list(top->directory.get(), "projects")) {
        for (const std::string& name : projects->names) paths.push_back(Path("projects") / name);
    }
    for (const Path& path : paths) {
        std::error_code ignored;
        if (is_symlink(from.path / path, ignored)) {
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
        return ::fsync(target.get()) == 0 ? Status() : fail_errno("cannot flush {}", printable(to_utf8(where)));
    }

private:
    // Sockets, pipes and devices hold nothing.
    Status copy(const Fd& source, const Fd& target, const Path& path, int depth) const {
        const std::string name = path.filename();
        struct stat facts{};
        Status status = as_owner(from_, [&]() -> Status {
            if (::fstatat(source.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0) return {};
            return fail_errno("cannot examine it");
        });
        if (status && S_ISDIR(facts.st_mode)) return copy_directory(source, target, path, depth);
        if (status && S_ISLNK(facts.st_mode)) status = copy_link(source, target, name);
        if (status && S_ISREG(facts.st_mode)) {
            const unsigned mode = depth == 0 && holds_a_key(name) ? secret_mode : (facts.st_mode & 0755) | 0600;
            status = copy_file(source, target, name, mode);
        }
        return status ? status : fail("cannot copy {}: {}", printable(to_utf8(path)), status.error().message);
    }

    Status copy_directory(const Fd& source, const Fd& target, const Path& path, int depth) const {
        const std::string name = path.filename();
        const auto inner = as_owner(from_, [&] { return list(source.get(), name); });
        const auto made = as_owner(to_, [&]() -> Result<Listing> {
            if (::mkdirat(target.get(), name.c_str(), 0755) != 0) return fail_errno("cannot create the directory");
            return list(target.get(), name);
        });
        if (inner && made) return copy_all(*inner, made->directory, path, depth + 1);
        return fail("cannot copy {}: {}", printable(to_utf8(path)), (inner ? made : inner).error().message);
    }

    Status copy_link(const Fd& source, const Fd& target, const std::string& name) const {
        std::string text(PATH_MAX, '\0');
        const ssize_t length =
            as_owner(from_, [&] { return ::readlinkat(source.get(), name.c_str(), text.data(), text.size() - 1); });
        if (length <= 0) return fail("the link cannot be read");
        const AsOwner owner(to_);
        return ::symlinkat(text.c_str(), target.get(), name.c_str()) == 0 ? Status()
                                                                          : fail_errno("cannot make the link");
    }

    Status copy_file(const Fd& source, const Fd& target, const std::string& name, unsigned mode) const {
        const auto file = as_owner(from_, [&] { return open_regular(source, name, Open::read); });
        if (!file) return fail(file);
        const AsOwner owner(to_);
        return copy_to(*file, {Fd(::fcntl(target.get(), F_DUPFD_CLOEXEC, 0)), name}, mode);
    }

    const OwnedDirectory& from_;
    const OwnedDirectory& to_;
};

Status move_entry(const Fd& from, const Fd& to, const std::string& name) {
    if (Status removed = remove_entry(to, name); !removed) return removed;
    if (::renameat(from.get(), name.c_str(), to.get(), name.c_str()) == 0) return {};
    return fail_errno("cannot put {} in place", printable(name));
}

// What else is in the folder stays, such as the user's own programs for a project that has been detached.
Status move_contents(const Fd& from, const Fd& to, const std::string& name) {
    const auto target = list(to.get(), name);
    if (!target) return move_entry(from, to, name);
    const auto source = list(from.get(), name);
    if (!source) return fail(source);
    for (const std::string& each : source->names) {
        if (Status moved = move_entry(source->directory, target->directory, each); !moved) return moved;
    }
    return ::fsync(target->directory.get()) == 0 ? Status() : fail_errno("cannot flush {}", name);
}

}  // namespace

Result<double> data_file_bytes(const OwnedDirectory& from) {
    const auto cargo = list_cargo(from);
    if (!cargo) return fail(cargo);
    const AsOwner owner(from);
    double bytes = 0;
    for (const std::string& name : cargo->names) {
        if (const auto folder = list(cargo->directory.get(), name)) bytes += bytes_under(folder->directory);
        if (const auto file = open_regular(cargo->directory, name, Open::read))
            bytes += static_cast<double>(size_of(*file));
    }
    return bytes;
}

Status copy_data_files(const OwnedDirectory& from, const OwnedDirectory& to) {
    const auto cargo = list_cargo(from);
    if (!cargo) return fail(cargo);
    const auto incoming = as_owner(to, [&]() -> Result<Fd> {
        const Status removed =
            open_directory(to.path).and_then([](const Fd& top) { return remove_entry(top, incoming_name); });
        if (!removed) return fail(removed);
        if (::mkdir((to.path / incoming_name).c_str(), 0700) != 0)
            return fail_errno("cannot write in {}", to_utf8(to.path));
        return open_directory(to.path / incoming_name);
    });
    return incoming ? Copier(from, to).copy_all(*cargo, *incoming, from.path, 0) : fail(incoming);
}

Status remove_data_files(const OwnedDirectory& from) {
    const auto cargo = list_cargo(from);
    if (!cargo) return fail(cargo);
    const AsOwner owner(from);
    for (const std::string& name : cargo->names) {
        if (Status removed = remove_entry(cargo->directory, name); !removed) return removed;
    }
    return {};
}

Status unpack_data_files(const OwnedDirectory& to) {
    const AsOwner owner(to);
    const auto top = open_directory(to.path);
    const auto incoming = top ? list(top->get(), incoming_name) : fail(top);
    if (!incoming) return fail(incoming);
    for (const std::string& name : incoming->names) {
        Status moved;
        if (is_cargo_folder(name)) {
            moved = move_contents(incoming->directory, *top, name);
        } else if (is_cargo(name) || is_named_like(name, "account_", ".xml")) {
            moved = move_entry(incoming->directory, *top, name);
        }
        if (!moved) return moved;
    }
    return {};
}

}  // namespace holdfast
