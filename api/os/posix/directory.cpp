#include "api/os/directory.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <memory>

#include "api/base/text.h"
#include "api/os/posix/files.h"

namespace holdfast {
namespace {

// Each level holds a descriptor open, so whatever lies deeper than this is moved to the top and removed from there.
constexpr int most_removed_levels = 64;

Status move_to_top(const Fd& directory, const std::string& name, const Fd& top, std::vector<std::string>& moved) {
    std::size_t number = moved.size();
    while (link_info(top, fmt::format(".removing{}~", number))) ++number;
    return rename_entry(directory, name, top, moved.emplace_back(fmt::format(".removing{}~", number)));
}

Status remove_levels(const Fd& directory, const std::string& name, int depth, const Fd& top,
                     std::vector<std::string>& moved) {
    Status unlinked = unlink_entry(directory, name);
    if (unlinked || unlinked.error().kind == ErrorKind::not_found) return {};
    if (unlinked.error().kind != ErrorKind::is_a_directory) return unlinked;
    (void)set_mode(directory, name, 0700);  // unpacked archives often have read-only directories
    if (depth == most_removed_levels) return move_to_top(directory, name, top, moved);
    const Result<Fd> inner = open_directory(directory, name);
    const auto names = inner ? names_in(*inner) : fail(inner);
    if (!names) return fail(names);
    for (const std::string& each : *names) {
        if (Status removed = remove_levels(*inner, each, depth + 1, top, moved); !removed) return removed;
    }
    if (::unlinkat(directory.get(), name.c_str(), AT_REMOVEDIR) == 0) return {};
    return fail_errno("cannot remove {}", printable(name));
}

}  // namespace

Result<Fd> open_entry(const Fd& directory, const std::string& name, Open how) {
    const int flags = posix_flags(how | Open::no_follow | Open::no_wait) | O_CLOEXEC;
    Fd file(::openat(directory.get(), name.c_str(), flags, 0644));
    if (!file) return fail_errno("cannot open {}", printable(name));
    return file;
}

Result<std::vector<std::string>> names_in(const Fd& directory, std::size_t most) {
    // Its own descriptor, since reading moves an offset that copies share.
    Fd own(::openat(directory.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(own ? ::fdopendir(own.get()) : nullptr, ::closedir);
    if (!listing) return fail_errno("cannot list a directory");
    own.release();
    std::vector<std::string> names;
    while (names.size() < most) {
        errno = 0;
        const dirent* const entry = ::readdir(listing.get());
        if (entry == nullptr && errno != 0) return fail_errno("cannot list a directory");
        if (entry == nullptr) break;
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    return names;
}

Status make_directory(const Fd& parent, const std::string& name, unsigned mode) {
    if (::mkdirat(parent.get(), name.c_str(), mode) == 0) return {};
    return fail_errno("cannot create {}", printable(name));
}

Status set_mode(const Fd& directory, const std::string& name, unsigned mode) {
    if (::fchmodat(directory.get(), name.c_str(), mode, AT_SYMLINK_NOFOLLOW) == 0) return {};
    return fail_errno("cannot change the mode of {}", printable(name));
}

Status rename_entry(const Fd& from, const std::string& name, const Fd& to, const std::string& new_name) {
    if (::renameat(from.get(), name.c_str(), to.get(), new_name.c_str()) == 0) return {};
    return fail_errno("cannot put {} in place", printable(new_name));
}

Result<std::string> symlink_target(const Fd& directory, const std::string& name) {
    std::string target(PATH_MAX, '\0');
    const ssize_t length = ::readlinkat(directory.get(), name.c_str(), target.data(), target.size());
    if (length < 0) return fail_errno("cannot read the symlink {}", printable(name));
    target.resize(static_cast<std::size_t>(length));
    return target;
}

Status create_symlink(const Fd& directory, const std::string& name, const std::string& target) {
    if (::symlinkat(target.c_str(), directory.get(), name.c_str()) == 0) return {};
    return fail_errno("cannot make the symlink {}", printable(name));
}

Status unlink_entry(const Fd& directory, const std::string& name) {
    if (::unlinkat(directory.get(), name.c_str(), 0) == 0) return {};
    return fail_errno("cannot remove {}", printable(name));
}

Status remove_empty_directory(const Path& path) {
    return ::rmdir(path.c_str()) == 0 ? Status() : fail_errno("cannot remove {}", path.native());
}

Status remove_tree(const Fd& directory, const std::string& name) {
    std::vector<std::string> waiting{name};
    for (std::size_t next = 0; next < waiting.size(); ++next) {
        const std::string each = waiting[next];  // a copy, since the list grows
        if (Status removed = remove_levels(directory, each, 0, directory, waiting); !removed) return removed;
    }
    return {};
}

}  // namespace holdfast
