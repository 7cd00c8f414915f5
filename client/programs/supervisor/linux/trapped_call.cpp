#include "client/programs/supervisor/linux/trapped_call.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "api/base/text.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/adapters/supervision/sandbox.h"

namespace holdfast {
namespace {

constexpr int most_links = 40;  // as Linux

std::string link_text(int directory, const std::string& name) {
    char text[PATH_MAX];
    const ssize_t length = readlinkat(directory, name.c_str(), text, sizeof text);
    return length > 0 && length < PATH_MAX ? std::string(text, length) : "";
}

std::size_t read_memory(int thread, std::uint64_t address, void* to, std::size_t bytes) {
    const iovec ours{to, bytes};
    const iovec theirs{reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
    return std::max(process_vm_readv(thread, &ours, 1, &theirs, 1, 0), ssize_t{0});
}

}  // namespace

std::string descriptor_path(const Fd& file) {
    return fmt::format("/proc/self/fd/{}", file.get());
}

Path real_path_of(const Fd& file) {
    return link_text(AT_FDCWD, descriptor_path(file));
}

bool TrappedCall::is_32_bit() const {
    return (request_.data.arch & __AUDIT_ARCH_64BIT) == 0;
}

bool TrappedCall::is_arm() const {
    return request_.data.arch == AUDIT_ARCH_ARM;
}

int TrappedCall::process() const {
    return static_cast<int>(parse_integer(read_process_status(thread(), "Tgid")).value_or(thread()));
}

unsigned TrappedCall::caller_umask() const {
    return static_cast<unsigned>(std::strtoul(read_process_status(thread(), "Umask").c_str(), nullptr, 8));
}

bool TrappedCall::read(int index, void* to, std::size_t bytes) const {
    return read_memory(thread(), word(index), to, bytes) == bytes;
}

std::optional<std::string> TrappedCall::text(int index) const {
    char bytes[PATH_MAX];
    for (const std::size_t most : {std::size_t{256}, sizeof bytes}) {
        const std::size_t count = read_memory(thread(), word(index), bytes, most);  // short at the end of a mapping
        if (const std::size_t length = strnlen(bytes, count); length < count) return std::string(bytes, length);
    }
    return std::nullopt;
}

// Here "self" would be the broker.
std::string TrappedCall::whole_path(int base, const std::string& path) const {
    if (!path.starts_with('/')) {
        const std::string start = base == AT_FDCWD ? "cwd" : fmt::format("fd/{}", base);
        return fmt::format("/proc/{}/{}{}{}", thread(), start, path.empty() ? "" : "/", path);
    }
    const auto after = [&](std::string_view start) {
        const bool begins = path.starts_with(start) && (path.size() == start.size() || path[start.size()] == '/');
        return begins ? std::optional(path.substr(start.size())) : std::nullopt;
    };
    if (const auto rest = after("/proc/self")) return fmt::format("/proc/{}{}", process(), *rest);
    if (const auto rest = after("/proc/net")) return fmt::format("/proc/{}/net{}", process(), *rest);
    if (const auto rest = after("/proc/thread-self"))
        return fmt::format("/proc/{}/task/{}{}", process(), thread(), *rest);
    if (const auto rest = after("/dev/fd")) return fmt::format("/proc/{}/fd{}", thread(), *rest);
    return path;
}

std::optional<Entry> TrappedCall::entry(int base, std::string path, bool follow) const {
    errno = ENOENT;
    if (path.empty()) return std::nullopt;
    for (int links = 0; links < most_links; ++links) {
        while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        const std::string whole = whole_path(base, path);
        const std::size_t slash = whole.rfind('/');
        Entry found{.name = whole.substr(slash + 1)};
        if (found.name == "..") found.name.clear();
        const std::string parent = found.name.empty() ? whole : whole.substr(0, slash + 1);
        if (found.name.empty()) found.name = ".";
        found.directory.reset(open(parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
        if (!found.directory) return std::nullopt;
        found.parent = real_path_of(found.directory);
        const std::string target = follow ? link_text(found.directory.get(), found.name) : "";
        if (target.empty()) return found;
        // A descriptor's symlink can name a pipe, or a file that is gone.
        if (found.parent.filename() == "fd" && (!target.starts_with('/') || target.ends_with(" (deleted)")) &&
            lies_within(found.parent, "/proc")) {
            errno = ENXIO;
            return std::nullopt;
        }
        path = found.parent / target;
    }
    errno = ELOOP;
    return std::nullopt;
}

Fd TrappedCall::object(int base, const std::string& path, bool follow) const {
    return Fd(open(whole_path(base, path).c_str(), O_PATH | O_CLOEXEC | (follow || path.empty() ? 0 : O_NOFOLLOW)));
}

// It fails if the caller has been killed meanwhile.
void TrappedCall::respond(seccomp_notif_resp response) const {
    response.id = request_.id;
    ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void TrappedCall::allow() const {
    respond({.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

void TrappedCall::refuse(int error) const {
    respond({.error = -error});
}

void TrappedCall::answer(long result) const {
    result < 0 ? refuse(errno) : respond({.val = result});
}

// Our copy is closed before the caller goes on, or a program that it has just written would be "busy" when it runs it.
void TrappedCall::give(Fd file, bool close_on_exec) const {
    if (!file) return refuse(errno);
    seccomp_notif_addfd addition{.id = request_.id,
                                 .srcfd = static_cast<__u32>(file.get()),
                                 .newfd_flags = close_on_exec ? __u32{O_CLOEXEC} : 0};
    const int number = ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
    if (number < 0) return refuse(errno);
    file.reset();
    answer(number);
}

}  // namespace holdfast
