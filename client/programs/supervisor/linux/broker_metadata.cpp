// The broker's answers to calls that change a file's mode, owner or times. Landlock looks at none of them.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "client/programs/supervisor/linux/broker.h"

namespace holdfast {
namespace {

using Call = const TrappedCall&;

constexpr int none = -1;

// Which of a call's arguments name the file.
struct Target {
    int base = none;
    int path = none;
    int flags = 0;
};

template <class Act>
void change(const Broker& broker, Call call, Target target, Act act) {
    const std::optional<std::string> path =
        target.path == none ? std::optional<std::string>("") : call.text(target.path);
    if (!path) return call.refuse(EFAULT);
    if (path->empty() && target.path != none && (target.flags & AT_EMPTY_PATH) == 0) return call.refuse(ENOENT);
    const int base = target.base == none ? AT_FDCWD : call.integer(target.base);
    const Fd file = call.object(base, *path, (target.flags & AT_SYMLINK_NOFOLLOW) == 0);
    struct stat info{};
    if (!file || fstat(file.get(), &info) != 0) return call.refuse(errno);
    const Path real = real_path_of(file);
    // A pipe, a socket or a file in memory has no name by which anyone else could know it.
    const bool nameless = info.st_nlink == 0 ||
                          ((S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)) && !real.empty() && !real.is_absolute());
    const Access access = nameless ? Access::direct : broker.policy.access_to(real);
    if (access == Access::none || access == Access::vacant) return call.refuse(EPERM);
    call.answer(act(descriptor_path(file).c_str(), info, access == Access::guarded));
}

void change_mode(const Broker& broker, Call call, Target target, unsigned mode) {
    change(broker, call, target, [&](const char* path, const struct stat& info, bool guarded) {
        // Wrappers make their programs executable.
        if (guarded) mode = (info.st_mode & ALLPERMS) | (mode & (S_IXUSR | S_IXGRP | S_IXOTH));
        return chmod(path, S_ISDIR(info.st_mode) ? mode : mode & ~unsigned{S_ISUID | S_ISGID});
    });
}

void change_owner(const Broker& broker, Call call, Target target, int first) {
    const auto id = [&](int index) {
        return call.is_32_bit() && call.word(index) == 0xffff ? -1 : call.integer(index);
    };
    change(broker, call, target, [&](const char* path, const struct stat&, bool guarded) {
        return guarded ? 0 : chown(path, id(first), id(first + 1));
    });
}

enum class Times { seconds, microseconds, nanoseconds, wide_nanoseconds };

std::optional<std::array<timespec, 2>> read_times(Call call, int index, Times form) {
    std::array<std::int64_t, 4> wide{};
    std::array<std::int32_t, 4> narrow{};
    const std::size_t count = form == Times::seconds ? 2 : 4;
    if (call.is_32_bit() && form != Times::wide_nanoseconds) {
        if (!call.read(index, narrow.data(), count * sizeof narrow[0])) return std::nullopt;
        std::copy(narrow.begin(), narrow.end(), wide.begin());
    } else if (!call.read(index, wide.data(), count * sizeof wide[0])) {
        return std::nullopt;
    }
    if (form == Times::seconds) return {{{{wide[0], 0}, {wide[1], 0}}}};
    const auto nanoseconds = [&](std::int64_t part) {
        return std::int64_t{static_cast<std::int32_t>(part)} * (form == Times::microseconds ? 1000 : 1);
    };
    return {{{{wide[0], nanoseconds(wide[1])}, {wide[2], nanoseconds(wide[3])}}}};
}

void change_times(const Broker& broker, Call call, Target target, Times form) {
    const int index = target.path + 1;
    const auto times = call.word(index) == 0 ? std::nullopt : read_times(call, index, form);
    if (!times && call.word(index) != 0) return call.refuse(EFAULT);
    if (target.base != none && call.word(target.path) == 0) target.path = none;
    change(broker, call, target, [&](const char* path, const struct stat&, bool guarded) {
        return guarded ? 0 : utimensat(AT_FDCWD, path, times ? times->data() : nullptr, 0);
    });
}

}  // namespace

CallHandlers metadata_handlers() {
    CallHandlers handlers{
        {"chmod", [](Broker& b, Call c) { change_mode(b, c, {none, 0}, c.integer(1)); }},
        {"fchmod", [](Broker& b, Call c) { change_mode(b, c, {0}, c.integer(1)); }},
        {"fchmodat", [](Broker& b, Call c) { change_mode(b, c, {0, 1}, c.integer(2)); }},
        {"chown", [](Broker& b, Call c) { change_owner(b, c, {none, 0}, 1); }},
        {"lchown", [](Broker& b, Call c) { change_owner(b, c, {none, 0, AT_SYMLINK_NOFOLLOW}, 1); }},
        {"fchown", [](Broker& b, Call c) { change_owner(b, c, {0}, 1); }},
        {"fchownat", [](Broker& b, Call c) { change_owner(b, c, {0, 1, c.integer(4)}, 2); }},
        {"utime", [](Broker& b, Call c) { change_times(b, c, {none, 0}, Times::seconds); }},
        {"utimes", [](Broker& b, Call c) { change_times(b, c, {none, 0}, Times::microseconds); }},
        {"futimesat", [](Broker& b, Call c) { change_times(b, c, {0, 1}, Times::microseconds); }},
        {"utimensat", [](Broker& b, Call c) { change_times(b, c, {0, 1, c.integer(3)}, Times::nanoseconds); }},
        {"utimensat_time64",
         [](Broker& b, Call c) { change_times(b, c, {0, 1, c.integer(3)}, Times::wide_nanoseconds); }},
    };
    for (const std::string name : {"chown", "lchown", "fchown"}) handlers[name + "32"] = handlers[name];
    return handlers;
}

}  // namespace holdfast
