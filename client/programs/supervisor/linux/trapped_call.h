// One system call of a task, held by seccomp until the broker answers it.
#pragma once

#include <linux/seccomp.h>

#include <cstdint>
#include <optional>
#include <string>

#include "api/os/files.h"

namespace holdfast {

// A name in a directory. Nothing that the task does afterwards changes which directory that is.
struct Entry {
    Fd directory;
    Path parent;  // the directory's real path
    std::string name;

    Path path() const { return parent / name; }
};

std::string descriptor_path(const Fd& file);  // in /proc/self/fd
Path real_path_of(const Fd& file);

class TrappedCall {
public:
    TrappedCall(int listener, const seccomp_notif& request) : listener_(listener), request_(request) {}

    std::uint64_t word(int index) const { return is_32_bit() ? std::uint32_t(raw(index)) : raw(index); }
    int integer(int index) const { return static_cast<int>(raw(index)); }
    bool is_32_bit() const;
    bool is_arm() const;

    int thread() const { return static_cast<int>(request_.pid); }
    int process() const;
    unsigned caller_umask() const;

    // Another thread can change these at any time. So only a copy is acted on, or else the kernel checks again.
    bool read(int index, void* to, std::size_t bytes) const;
    std::optional<std::string> text(int index) const;

    // As the kernel would look these up for the caller; `base` is its descriptor, or AT_FDCWD. Both set errno.
    std::optional<Entry> entry(int base, std::string path, bool follow) const;
    Fd object(int base, const std::string& path, bool follow) const;  // O_PATH; an empty path means `base` itself

    // Each call gets one of these.
    void allow() const;
    void refuse(int error) const;
    void answer(long result) const;  // of a call just made: negative if errno is set
    void give(Fd file, bool close_on_exec) const;

private:
    std::uint64_t raw(int index) const { return request_.data.args[index]; }
    std::string whole_path(int base, const std::string& path) const;
    void respond(seccomp_notif_resp response) const;

    int listener_;
    seccomp_notif request_;
};

}  // namespace holdfast
