#include "client/adapters/supervision/linux/real_path.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <deque>

#include "client/adapters/supervision/sandbox.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // as Linux

bool may_hold_planted_links(const Path& directory, const std::vector<Path>& writable) {
    constexpr mode_t shared = S_IWOTH | S_ISVTX;
    struct stat info{};
    return stat(directory.c_str(), &info) != 0 || (info.st_mode & shared) == shared || lies_within(directory, writable);
}

}  // namespace

std::optional<Path> real_path(const Path& path, const std::vector<Path>& writable, std::map<Path, Path>* followed) {
    std::error_code error;
    const Path whole = fs::absolute(path, error);
    if (error) return std::nullopt;
    std::deque<Path> parts(whole.begin(), whole.end());
    Path real;
    for (int links = 0; !parts.empty();) {
        const Path part = std::move(parts.front());
        parts.pop_front();
        if (part.empty() || part == ".") continue;
        Path next = part == ".." ? real.parent_path() : real / part;
        const fs::file_status found = fs::symlink_status(next, error);
        if (error) return std::nullopt;
        if (!fs::is_symlink(found)) {
            real = std::move(next);
            continue;
        }
        if (++links > most_links || may_hold_planted_links(real, writable)) return std::nullopt;
        const Path target = fs::read_symlink(next, error);
        if (error) return std::nullopt;
        if (followed != nullptr) followed->emplace(next, target);
        parts.insert(parts.begin(), target.begin(), target.end());
    }
    return real;
}

// openat2 would do this in one call, but systemd's RestrictSUIDSGID refuses it.
Fd open_real_path(const Path& real) {
    Fd place;
    for (const Path& part : real) {
        Fd next(openat(place ? place.get() : AT_FDCWD, part.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        const int cause = errno;
        place = std::move(next);
        errno = cause;
        if (!place) return place;
    }
    struct stat info{};
    if (fstat(place.get(), &info) == 0 && !S_ISLNK(info.st_mode)) return place;
    place.reset();
    errno = ELOOP;
    return place;
}

}  // namespace holdfast
