// The broker's answers to calls that open, make, remove and rename files.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "api/base/text.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/programs/supervisor/linux/broker.h"

namespace holdfast {
namespace {

using Call = const TrappedCall&;

constexpr int here = -1;  // in place of the argument that holds a directory
constexpr unsigned set_ids = S_ISUID | S_ISGID;

// Which of a call's arguments name a file.
struct Named {
    int base;
    int path;
};

int base_of(Call call, Named named) {
    return named.base == here ? AT_FDCWD : call.integer(named.base);
}

std::optional<Entry> entry_of(Call call, Named named, bool follow = false) {
    const std::optional<std::string> path = call.text(named.path);
    errno = EFAULT;
    return path ? call.entry(base_of(call, named), *path, follow) : std::nullopt;
}

bool is_for_broker(Access access) {
    return access == Access::brokered || access == Access::vacant;
}

bool may_change(Access access) {
    return is_for_broker(access) || access == Access::direct;
}

// Landlock's rules cannot name /proc's entries for processes that are yet to come.
bool is_own_process_file(const Entry& entry) {
    if (!lies_within(entry.parent, "/proc")) return false;
    const Path below = entry.path().lexically_relative("/proc");
    return BrokerPolicy::is_task(static_cast<int>(parse_integer(below.begin()->native()).value_or(0)));
}

// The other end of a pseudo-terminal that the caller has made.
bool is_own_terminal(Call call, const Entry& entry) {
    if (entry.parent != "/dev/pts") return false;
    for (const auto& [number, target] : descriptors_of(call.thread())) {
        if (!target.ends_with("/ptmx")) continue;
        const std::string info = read_file(fmt::format("/proc/{}/fdinfo/{}", call.thread(), number)).value_or("");
        if (contains(info, fmt::format("\ntty-index:\t{}\n", entry.name))) return true;
    }
    return false;
}

void open_for(Broker& broker, Call call, Entry entry, int flags, unsigned mode) {
    const bool close_on_exec = (flags & O_CLOEXEC) != 0;
    flags |= O_NOFOLLOW | O_CLOEXEC | O_NOCTTY;
    struct stat info{};
    const bool there = fstatat(entry.directory.get(), entry.name.c_str(), &info, AT_SYMLINK_NOFOLLOW) == 0;
    if (there && S_ISFIFO(info.st_mode) && (flags & O_EXCL) == 0) {  // it waits for the other end
        return std::thread([call, entry = std::move(entry), flags, close_on_exec] {
                   call.give(Fd(openat(entry.directory.get(), entry.name.c_str(), flags & ~O_CREAT)), close_on_exec);
               })
            .detach();
    }
    if (!there || S_ISDIR(info.st_mode)) mode &= ~call.caller_umask();
    Fd file(openat(entry.directory.get(), entry.name.c_str(), flags, mode));
    if (file && !there) broker.policy.note(entry);
    call.give(std::move(file), close_on_exec);
}

void open_file_at(Broker& broker, Call call, Named named, int flags, unsigned mode) {
    const int direction = flags & O_ACCMODE;
    const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    if ((flags & O_PATH) != 0) return call.allow();
    // Before version 3, Landlock takes this for reading.
    if ((flags & O_TRUNC) != 0 && direction != O_WRONLY && direction != O_RDWR) return call.refuse(EACCES);
    if (creates && (mode & set_ids) != 0) return call.refuse(EPERM);
    const bool exclusive = (flags & O_CREAT) != 0 && (flags & O_EXCL) != 0;
    std::optional<Entry> entry = entry_of(call, named, (flags & O_NOFOLLOW) == 0 && !exclusive);
    if (!entry) return call.allow();

    const bool only_reads = direction == O_RDONLY && !creates;
    const bool looked_up = !only_reads || broker.policy.is_shared(entry->parent);
    const Path path = entry->name == "." ? entry->parent : entry->path();
    const Access access = looked_up ? broker.policy.access_to(path) : Access::none;
    if (access == Access::vacant && (flags & O_CREAT) == 0) return call.refuse(ENOENT);
    if (is_for_broker(access) || is_own_process_file(*entry) || is_own_terminal(call, *entry))
        return open_for(broker, call, std::move(*entry), flags | (access == Access::vacant ? O_EXCL : 0), mode);
    call.allow();
}

template <class Act>
void change_entry(Broker& broker, Call call, Named named, Act act) {
    const std::optional<Entry> entry = entry_of(call, named);
    if (!entry || !is_for_broker(broker.policy.access_to(*entry))) return call.allow();
    const int result = act(entry->directory.get(), entry->name.c_str());
    if (result == 0) broker.policy.note(*entry);
    call.answer(result);
}

void make_directory(Broker& broker, Call call, Named named) {
    const unsigned mode = call.integer(named.path + 1);
    change_entry(broker, call, named,
                 [&](int at, const char* name) { return mkdirat(at, name, mode & ~call.caller_umask()); });
}

void make_node(Broker& broker, Call call, Named named) {
    const unsigned mode = call.integer(named.path + 1);
    if ((mode & set_ids) != 0) return call.refuse(EPERM);
    if (S_ISCHR(mode) || S_ISBLK(mode)) return call.allow();
    change_entry(broker, call, named,
                 [&](int at, const char* name) { return mknodat(at, name, mode & ~call.caller_umask(), 0); });
}

void make_symlink(Broker& broker, Call call, Named named) {
    const std::optional<std::string> target = call.text(0);
    if (!target) return call.allow();
    change_entry(broker, call, named, [&](int at, const char* name) { return symlinkat(target->c_str(), at, name); });
}

void remove_name(Broker& broker, Call call, Named named, int flags) {
    const std::optional<Entry> entry = entry_of(call, named);
    const Access access = entry ? broker.policy.access_to(*entry) : Access::none;
    if (access == Access::vacant) return call.refuse(ENOENT);
    if (!entry || access != Access::brokered) return call.allow();
    const int result = unlinkat(entry->directory.get(), entry->name.c_str(), flags);
    if (result == 0) broker.policy.note(*entry);
    call.answer(result);
}

// The slot and the project's directory are separate mounts here, and applications rename from one to the other.
Fd on_host(const Broker& broker, const Entry& entry) {
    for (const auto& [path, directory] : broker.host_directories) {
        if (!lies_within(entry.parent, path)) continue;
        Fd same(openat(directory.get(), entry.parent.lexically_relative(path).c_str(), O_PATH | O_CLOEXEC));
        struct stat ours{};
        struct stat theirs{};
        if (fstat(entry.directory.get(), &ours) == 0 && fstat(same.get(), &theirs) == 0 &&
            ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
            return same;
    }
    return {};
}

template <class Act>
void move_between(Broker& broker, Call call, const Entry& from, const Entry& to, Act act) {
    const Access source = broker.policy.access_to(from);
    const Access target = broker.policy.access_to(to);
    if (source == Access::vacant) return call.refuse(ENOENT);
    if (!may_change(source) || !may_change(target) || (source == Access::direct && from.parent == to.parent))
        return call.allow();
    int result = act(from.directory.get(), to.directory.get(), target == Access::vacant);
    if (result != 0 && errno == EXDEV) {
        const Fd first = on_host(broker, from);
        const Fd second = on_host(broker, to);
        if (!first || !second) return call.refuse(EXDEV);
        result = act(first.get(), second.get(), false);
        if (result != 0) return call.refuse(errno == EACCES ? EXDEV : errno);  // a grant of root's files
    }
    if (result != 0) return call.refuse(errno);
    broker.policy.note(from);
    broker.policy.note(to);
    call.answer(0);
}

void rename_entry(Broker& broker, Call call, Named old_name, Named new_name, unsigned flags) {
    if ((flags & RENAME_WHITEOUT) != 0) return call.allow();
    const std::optional<Entry> from = entry_of(call, old_name);
    const std::optional<Entry> to = entry_of(call, new_name);
    if (!from || !to) return call.allow();
    move_between(broker, call, *from, *to, [&](int source, int target, bool vacant) {
        return renameat2(source, from->name.c_str(), target, to->name.c_str(), flags | (vacant ? RENAME_NOREPLACE : 0));
    });
}

void link_entry(Broker& broker, Call call, Named old_name, Named new_name, int flags) {
    const std::optional<Entry> from = entry_of(call, old_name, (flags & AT_SYMLINK_FOLLOW) != 0);
    const std::optional<Entry> to = entry_of(call, new_name);
    if (from && to) {
        return move_between(broker, call, *from, *to, [&](int source, int target, bool) {
            return linkat(source, from->name.c_str(), target, to->name.c_str(), 0);
        });
    }
    // A file from O_TMPFILE has no name yet.
    const Fd file = call.object(base_of(call, old_name), call.text(old_name.path).value_or("/"), true);
    struct stat info{};
    if (fstat(file.get(), &info) != 0 || info.st_nlink != 0) return call.allow();
    change_entry(broker, call, new_name, [&](int at, const char* name) {
        return linkat(AT_FDCWD, descriptor_path(file).c_str(), at, name, AT_SYMLINK_FOLLOW);
    });
}

// Never let through: before version 3, Landlock does not look at it.
void truncate_file(Broker& broker, Call call, std::uint64_t length) {
    const std::optional<std::string> path = call.text(0);
    if (!path || path->empty()) return call.refuse(path ? ENOENT : EFAULT);
    const Fd file = call.object(AT_FDCWD, *path, true);
    if (!file) return call.refuse(errno);
    const Access access = broker.policy.access_to(real_path_of(file));
    if (access != Access::direct && access != Access::brokered) return call.refuse(EACCES);
    call.answer(::truncate(descriptor_path(file).c_str(), static_cast<off_t>(length)));
}

std::uint64_t split_length(Call call) {
    const int low = call.is_arm() ? 2 : 1;  // Arm keeps a pair of registers aligned
    return call.word(low) | call.word(low + 1) << 32;
}

}  // namespace

CallHandlers file_handlers() {
    return {
        {"open", [](Broker& b, Call c) { open_file_at(b, c, {here, 0}, c.integer(1), c.integer(2)); }},
        {"openat", [](Broker& b, Call c) { open_file_at(b, c, {0, 1}, c.integer(2), c.integer(3)); }},
        {"creat", [](Broker& b, Call c) { open_file_at(b, c, {here, 0}, O_CREAT | O_WRONLY | O_TRUNC, c.integer(1)); }},
        {"mkdir", [](Broker& b, Call c) { make_directory(b, c, {here, 0}); }},
        {"mkdirat", [](Broker& b, Call c) { make_directory(b, c, {0, 1}); }},
        {"mknod", [](Broker& b, Call c) { make_node(b, c, {here, 0}); }},
        {"mknodat", [](Broker& b, Call c) { make_node(b, c, {0, 1}); }},
        {"symlink", [](Broker& b, Call c) { make_symlink(b, c, {here, 1}); }},
        {"symlinkat", [](Broker& b, Call c) { make_symlink(b, c, {1, 2}); }},
        {"unlink", [](Broker& b, Call c) { remove_name(b, c, {here, 0}, 0); }},
        {"rmdir", [](Broker& b, Call c) { remove_name(b, c, {here, 0}, AT_REMOVEDIR); }},
        {"unlinkat", [](Broker& b, Call c) { remove_name(b, c, {0, 1}, c.integer(2)); }},
        {"rename", [](Broker& b, Call c) { rename_entry(b, c, {here, 0}, {here, 1}, 0); }},
        {"renameat", [](Broker& b, Call c) { rename_entry(b, c, {0, 1}, {2, 3}, 0); }},
        {"renameat2", [](Broker& b, Call c) { rename_entry(b, c, {0, 1}, {2, 3}, c.integer(4)); }},
        {"link", [](Broker& b, Call c) { link_entry(b, c, {here, 0}, {here, 1}, 0); }},
        {"linkat", [](Broker& b, Call c) { link_entry(b, c, {0, 1}, {2, 3}, c.integer(4)); }},
        {"truncate", [](Broker& b, Call c) { truncate_file(b, c, c.word(1)); }},
        {"truncate64", [](Broker& b, Call c) { truncate_file(b, c, split_length(c)); }},
    };
}

}  // namespace holdfast
