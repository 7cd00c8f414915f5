#include "client/adapters/boinc_import/directory_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "api/base/text.h"
#include "api/channel/slot_files.h"
#include "api/os/posix/files.h"

namespace holdfast {
namespace {

constexpr const char* lock_name = "lockfile";
constexpr unsigned usual_mode = 0660;

Failure in_use(const Path& directory, std::int64_t pid) {
    return fail("another client{} is already using {}", pid > 0 ? fmt::format(" (process {})", pid) : "",
                to_utf8(directory));
}

std::optional<int> holder_of(const Fd& file) {
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
    return lock.l_pid;
}

// Under allow_multiple_clients the stock client takes no lock, but it still works in its data directory.
std::optional<std::int64_t> stock_client_in(const Path& directory) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
        const auto pid = parse_integer(to_utf8(entry->path().filename()));
        std::error_code hidden;
        if (!pid || *pid == ::getpid() || !equivalent(entry->path() / "cwd", directory, hidden)) continue;
        const std::string name = read_symlink(entry->path() / "exe", hidden).filename();
        if (name == "boinc" || name == "boinc_client") return pid;
    }
    return std::nullopt;
}

Result<Fd> open_lock(const Path& directory) {
    constexpr int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK;
    auto file = open_file(directory / lock_name, flags, usual_mode);
    if (file || file.error().kind != ErrorKind::denied) return file;
    const auto barred = open_regular(directory / lock_name, Open::read);
    if (!barred) return file;
    if (const auto pid = holder_of(*barred)) return in_use(directory, *pid);
    bar_stock_client(directory, false);
    return open_file(directory / lock_name, flags, usual_mode);
}

}  // namespace

Result<Fd> lock_directory(const Path& directory) {
    auto file = open_lock(directory);
    if (!file) return file;
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file->get(), F_SETLK, &lock) != 0) {
        if (errno != EACCES && errno != EAGAIN) return fail_errno("cannot lock {}", to_utf8(directory));
        return in_use(directory, holder_of(*file).value_or(0));
    }
    if (const auto pid = stock_client_in(directory)) return in_use(directory, *pid);
    return file;
}

// By its name, since closing any descriptor of the file would drop the lock.
void bar_stock_client(const Path& directory, bool barred) {
    ::fchmodat(AT_FDCWD, (directory / lock_name).c_str(), barred ? 0440 : usual_mode, AT_SYMLINK_NOFOLLOW);
}

}  // namespace holdfast
