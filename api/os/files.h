// Files, read and written so that a crash leaves either the old content or the new.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "api/os/error.h"
#include "api/os/path.h"

namespace holdfast {

// Owns a file descriptor. No child process inherits one unless it is given it.
class Fd {
public:
    Fd() = default;
    explicit Fd(int fd) : fd_(fd) {}
    Fd(Fd&& other) noexcept : fd_(other.release()) {}
    Fd& operator=(Fd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~Fd() { reset(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1);

private:
    int fd_ = -1;
};

enum class Open : unsigned {
    read = 1,
    write = 2,
    create = 4,
    exclusive = 8,  // with `create`: fails if the name is taken, also by a symlink
    append = 16,
    truncate = 32,
    directory = 64,
    no_follow = 128,  // refuses a symlink as the last part of the path
    no_wait = 256,    // never blocks on a FIFO or a device
};

constexpr Open operator|(Open a, Open b) {
    return static_cast<Open>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

// A mode is POSIX's permission bits, on every system.
Result<Fd> open_file(const Path& path, Open how, unsigned mode = 0644);

// Opens a regular file only: it refuses a symlink as the last part and a hard link, and never blocks on a FIFO.
// Those refusals are ErrorKind::not_a_regular_file.
Result<Fd> open_regular(const Path& path, Open how);
Result<Fd> open_regular(const Fd& directory, const Path& name, Open how);

// Reads to the end. Fails on more than `max_bytes`.
Result<std::string> read_all(const Fd& file, std::size_t max_bytes = std::string::npos);
Result<std::string> read_file(const Path& path, std::size_t max_bytes = std::string::npos);

// One read. Gives 0 at the end.
Result<std::size_t> read_some(const Fd& file, std::span<char> buffer);
Result<std::size_t> read_at(const Fd& file, std::int64_t offset, std::span<char> buffer);

// As much of that part as there is.
std::string read_part(const Fd& file, std::int64_t offset, std::size_t most_bytes);

// From the file's start, a block at a time. Gives false as soon as `take` does.
Result<bool> read_through(const Fd& file, const std::function<bool(std::string_view)>& take);

Status write_all(const Fd& file, std::string_view bytes);
Status write_at(const Fd& file, std::int64_t offset, std::string_view bytes);
Status seek(const Fd& file, std::int64_t offset);
Status truncate(const Fd& file, std::int64_t bytes);
Status allocate(const Fd& file, std::int64_t bytes);  // takes the disk space at once
Status set_mode(const Fd& file, unsigned mode);
Status set_mode(const Path& path, unsigned mode);

enum class Sync {
    no,   // survives the death of the process
    yes,  // survives a power cut too
};

// Writes beside the file and renames into place.
Status write_file(const Path& path, std::string_view bytes, Sync sync = Sync::no, unsigned mode = 0644);

// fsync, of a file or a directory.
Status sync_file(const Fd& file);
Status sync_path(const Path& path);

Status rename_path(const Path& from, const Path& to);  // replaces `to`, in one step
Status remove_file(const Path& path);                  // it is no error if there is none

Status make_directory(const Path& path, unsigned mode = 0755);  // ErrorKind::exists if the name is taken
Status make_directories(const Path& path);

// A new one for the owner alone, whose path is `prefix` and six random characters.
Result<Path> make_temporary_directory(const Path& prefix);

// Where the running program is, and so where its helper programs are.
Path program_directory();

}  // namespace holdfast
