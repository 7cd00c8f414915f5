#include "api/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace holdfast {

void Fd::reset(int fd) {
    if (fd_ >= 0) ::close(fd_);
    fd_ = fd;
}

Result<Fd> open_file(const Path& path, int flags, unsigned mode) {
    Fd file(::open(path.c_str(), flags | O_CLOEXEC, mode));
    if (!file) return fail_errno("cannot open {}", path.native());
    return file;
}

Result<std::string> read_all(const Fd& file, std::size_t max_bytes) {
    struct stat facts{};
    if (max_bytes != std::string::npos && ::fstat(file.get(), &facts) == 0 && S_ISREG(facts.st_mode)) {
        const off_t left = facts.st_size - ::lseek(file.get(), 0, SEEK_CUR);
        if (std::cmp_greater(left, max_bytes)) return fail("larger than {} bytes", max_bytes);
    }
    std::string bytes;
    std::array<char, 65536> buffer;
    for (;;) {
        const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
        if (count == 0) return bytes;
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return fail_errno("cannot read");
        bytes.append(buffer.data(), static_cast<std::size_t>(count));
        if (bytes.size() > max_bytes) return fail("larger than {} bytes", max_bytes);
    }
}

Result<std::string> read_file(const Path& path, std::size_t max_bytes) {
    const auto file = open_file(path, O_RDONLY);
    if (!file) return fail(file);
    auto bytes = read_all(*file, max_bytes);
    if (!bytes) bytes.error().message = path.native() + ": " + bytes.error().message;
    return bytes;
}

Status write_all(const Fd& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return fail_errno("cannot write");
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return {};
}

Status write_file(const Path& path, std::string_view bytes, Sync sync, unsigned mode) {
    const Path aside = path.native() + ".new~";
    ::unlink(aside.c_str());  // O_EXCL below then refuses to follow a link that was put in its place
    const Fd file(::open(aside.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    const bool written = file && write_all(file, bytes) && (sync == Sync::no || ::fsync(file.get()) == 0) &&
                         ::rename(aside.c_str(), path.c_str()) == 0;
    if (!written) {
        const Failure failure = fail_errno("cannot write {}", path.native());
        ::unlink(aside.c_str());
        return failure;
    }
    if (sync == Sync::no) return {};
    return sync_path(path.has_parent_path() ? path.parent_path() : ".");
}

Status sync_path(const Path& path) {
    const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
    if (!file) return fail(file);
    if (::fsync(file->get()) != 0) return fail_errno("cannot flush {}", path.native());
    return {};
}

Status make_directories(const Path& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) return fail_system(error.value(), "cannot create " + path.native());
    return {};
}

Path program_directory() {
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
}

}  // namespace holdfast
