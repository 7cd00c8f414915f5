// Files, read and written so that a crash leaves either the old content or the new.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "api/base/result.h"

namespace holdfast {

using Path = std::filesystem::path;

// Owns a file descriptor.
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

// open(2), always with O_CLOEXEC.
Result<Fd> open_file(const Path& path, int flags, unsigned mode = 0644);

// Reads to the end. Fails on more than `max_bytes`.
Result<std::string> read_all(const Fd& file, std::size_t max_bytes = std::string::npos);
Result<std::string> read_file(const Path& path, std::size_t max_bytes = std::string::npos);

Status write_all(const Fd& file, std::string_view bytes);

enum class Sync {
    no,   // survives the death of the process
    yes,  // survives a power cut too
};

// Writes beside the file and renames into place.
Status write_file(const Path& path, std::string_view bytes, Sync sync = Sync::no, unsigned mode = 0644);

// Flushes a file or a directory to the disk.
Status sync_path(const Path& path);

Status make_directories(const Path& path);

// Where the running program is, and so where its helper programs are.
Path program_directory();

}  // namespace holdfast
