#include "client/adapters/slots/directories.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <memory>
#include <vector>

#include "api/base/text.h"
#include "api/channel/slot_files.h"
#include "api/os/posix/error.h"
#include "client/core/model/file.h"

namespace holdfast {
namespace {

// Each level holds a descriptor open.
constexpr int deepest = 64;

Fd open_below(const Fd& directory, const std::string& name) {
    return Fd(openat(directory.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

class Remover {
public:
    explicit Remover(const Fd& top) : top_(top) {}

    Status remove(const std::string& name) {
        waiting_.push_back(name);
        while (!waiting_.empty()) {
            const std::string next = std::move(waiting_.back());
            waiting_.pop_back();
            if (Status removed = remove_in(top_, next, 0); !removed) return removed;
        }
        return {};
    }

private:
    Status remove_in(const Fd& directory, const std::string& name, int depth) {
        if (unlinkat(directory.get(), name.c_str(), 0) == 0 || errno == ENOENT) return {};
        if (errno != EISDIR) return fail_errno("cannot remove {}", printable(name));
        // Unpacked archives often have read-only directories.
        fchmodat(directory.get(), name.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
        if (depth == deepest) return lift(directory, name);
        const Fd inner = open_below(directory, name);
        if (!inner) return fail_errno("cannot open {}", printable(name));
        const auto names = names_in(inner);
        if (!names) return fail(names);
        for (const std::string& each : *names) {
            if (Status removed = remove_in(inner, each, depth + 1); !removed) return removed;
        }
        if (unlinkat(directory.get(), name.c_str(), AT_REMOVEDIR) == 0) return {};
        return fail_errno("cannot remove {}", printable(name));
    }

    Status lift(const Fd& directory, const std::string& name) {
        std::string spare;
        do {
            spare = fmt::format(".removing{}~", lifted_++);
        } while (faccessat(top_.get(), spare.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0);
        if (renameat(directory.get(), name.c_str(), top_.get(), spare.c_str()) != 0) {
            return fail_errno("cannot remove {}", printable(name));
        }
        waiting_.push_back(spare);
        return {};
    }

    const Fd& top_;
    std::vector<std::string> waiting_;
    int lifted_ = 0;
};

void visit_files(const Fd& directory, int levels, const std::function<void(const struct stat&)>& visit) {
    for (const std::string& name : names_in(directory).value_or(std::vector<std::string>())) {
        struct stat facts{};
        if (fstatat(directory.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
        if (S_ISREG(facts.st_mode)) visit(facts);
        if (S_ISDIR(facts.st_mode) && levels > 0) visit_files(open_below(directory, name), levels - 1, visit);
    }
}

bool copy_bytes(const Fd& source, const Fd& target) {
    constexpr std::size_t most = std::size_t{1} << 30;
    off_t offset = 0;
    // The first shares blocks where the file system can. The second also works between file systems.
    while (copy_file_range(source.get(), &offset, target.get(), nullptr, most, 0) > 0) {
    }
    for (;;) {
        const ssize_t count = sendfile(target.get(), source.get(), &offset, most);
        if (count == 0) return true;
        if (count < 0 && errno != EINTR) return false;
    }
}

}  // namespace

Result<Fd> open_directory(const Path& path) {
    return open_file(path, Open::read | Open::directory | Open::no_follow);
}

Result<std::vector<std::string>> names_in(const Fd& directory) {
    Fd copy = open_below(directory, ".");
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(copy ? fdopendir(copy.get()) : nullptr, closedir);
    if (!listing) return fail_errno("cannot list a directory");
    copy.release();
    std::vector<std::string> names;
    while (const dirent* const entry = readdir(listing.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    return names;
}

Result<Fd> open_own_slot(const Path& path) {
    unlink(path.c_str());  // a link or a file in its place; a directory stays
    if (const Status made = make_directories(path); !made) return fail(made);
    if (access(path.c_str(), R_OK | W_OK | X_OK) != 0) chmod(path.c_str(), 0755);
    return open_directory(path);
}

Result<Fd> open_new_slot(const Path& path) {
    if (rmdir(path.c_str()) == 0 || errno == ENOENT) return open_own_slot(path);
    Result<Fd> old = open_own_slot(path);
    if (!old) return old;
    if (const Status emptied = empty_directory(*old); !emptied) return fail(emptied);
    // One that is a mount point has to stay.
    if (rmdir(path.c_str()) != 0 && errno != EBUSY) return fail_errno("cannot remove {}", to_utf8(path));
    return open_own_slot(path);
}

Result<Fd> open_own_project(const Path& path) {
    if (const Status made = make_directories(path); !made) return fail(made);
    if (access(path.c_str(), R_OK | W_OK | X_OK) != 0) chmod(path.c_str(), 0755);
    return open_file(path, Open::read | Open::directory);
}

Result<Place> find_place(const Fd& root, const std::string& relative, Parents parents) {
    if (const Status safe = check_file_name(relative); !safe) return fail(safe);
    const std::vector<std::string_view> parts = split(relative, '/');
    Place place{.directory = open_below(root, "."), .name = std::string(parts.front())};
    for (std::size_t next = 1; place.directory && next < parts.size(); ++next) {
        if (parents == Parents::create && mkdirat(place.directory.get(), place.name.c_str(), 0755) != 0 &&
            errno != EEXIST) {
            return fail_errno("cannot create the directory of {}", relative);
        }
        place.directory = open_below(place.directory, place.name);
        place.name = parts[next];
    }
    if (!place.directory) return fail_errno("cannot open the directory of {}", relative);
    return place;
}

Status remove_entry(const Fd& directory, const std::string& name) {
    return Remover(directory).remove(name);
}

Status free_name(const Fd& directory, const std::string& name) {
    if (unlinkat(directory.get(), name.c_str(), 0) == 0 || errno == ENOENT) return {};
    struct stat facts{};
    if (errno == EISDIR && fstatat(directory.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0) {
        const std::string aside = fmt::format(".aside{}~", facts.st_ino);
        if (renameat(directory.get(), name.c_str(), directory.get(), aside.c_str()) == 0) return {};
    }
    return fail_errno("cannot remove {}", printable(name));
}

Status empty_directory(const Fd& directory) {
    const auto names = names_in(directory);
    if (!names) return fail(names);
    Status outcome;
    for (const std::string& name : *names) {
        if (Status removed = remove_entry(directory, name); !removed) outcome = removed;
    }
    return outcome;
}

double bytes_under(const Fd& directory) {
    double bytes = 0;
    visit_files(directory, deepest, [&](const struct stat& facts) { bytes += static_cast<double>(facts.st_size); });
    return bytes;
}

bool is_named_elsewhere(const Fd& file, const Fd& slot, const Fd& project) {
    struct stat sought{};
    if (fstat(file.get(), &sought) != 0) return true;
    nlink_t found = 0;
    for (const Fd* directory : {&slot, &project}) {
        visit_files(*directory, deepest, [&](const struct stat& facts) {
            found += facts.st_dev == sought.st_dev && facts.st_ino == sought.st_ino ? 1 : 0;
        });
    }
    return found < sought.st_nlink;
}

Status copy_to(const Fd& source, const Place& target, unsigned mode) {
    const std::string aside = ".copying~";
    if (Status removed = remove_entry(target.directory, aside); !removed) return removed;
    const Result<Fd> copy = open_regular(target.directory, aside, Open::write | Open::create | Open::exclusive);
    if (!copy) return fail_system(copy.error(), "cannot copy " + target.name);
    const int directory = target.directory.get();
    if (copy_bytes(source, *copy) && fchmod(copy->get(), mode) == 0 && fsync(copy->get()) == 0 &&
        renameat(directory, aside.c_str(), directory, target.name.c_str()) == 0) {
        return {};
    }
    const Failure failure = fail_errno("cannot copy {}", target.name);
    unlinkat(directory, aside.c_str(), 0);
    return failure;
}

}  // namespace holdfast
