#include "client/programs/supervisor/linux/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "api/os/posix/files.h"
#include "client/adapters/supervision/linux/real_path.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

int fork_with(unsigned long flags) {
    return static_cast<int>(syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

Status put(const Path& file, const std::string& text) {
    return open_file(file, O_WRONLY).and_then([&](const Fd& opened) { return write_all(opened, text); });
}

Status map_ids(const Path& process, const TaskUser& inside, const TaskUser& outside) {
    return put(process / "uid_map", fmt::format("{} {} 1", inside.uid, outside.uid))
        .and_then([&] { return put(process / "setgroups", "deny"); })
        .and_then([&] { return put(process / "gid_map", fmt::format("{} {} 1", inside.gid, outside.gid)); });
}

// A mount through this user namespace shows root's files as the user's.
Result<Fd> mapping_root_to(const TaskUser& user) {
    const int holder = fork_with(CLONE_NEWUSER);
    if (holder < 0) return fail_errno("cannot make a user namespace");
    if (holder == 0) _exit(pause());
    const Path process = fmt::format("/proc/{}", holder);
    Result<Fd> mapping = map_ids(process, {}, user).and_then([&] { return open_file(process / "ns/user", O_RDONLY); });
    kill(holder, SIGKILL);
    waitpid(holder, nullptr, 0);
    return mapping;
}

Status mount_new(const char* type, const Path& place, unsigned long flags, const char* options) {
    if (mount(type, place.c_str(), type, flags | MS_NOSUID, options) == 0) return {};
    return fail_errno("cannot mount {}", place.native());
}

// One mount. It shows `tree` again, or else covers the place with an empty directory.
struct Mount {
    bool shows_host = false;
    bool writable = false;
    bool as_owner = false;
    bool directory = true;
    Fd tree;
};

class Mounts {
public:
    Mounts(const Grants& grants, const std::optional<TaskUser>& user, bool cover_hidden)
        : grants_(grants), own_{grants.slot, grants.project}, user_(user) {
        for (const Path& path : grants.temporaries) mounts_[path].writable = true;
        for (const Path& path : grants.hidden) {
            if (std::error_code closed; !cover_hidden || !fs::is_directory(path, closed)) continue;
            cover_unsearchable(path);
            mounts_.try_emplace(path);
        }
        std::map<Path, Right> trees;  // parents come first
        for (const Grant& tree : grants.trees) trees[tree.path] = std::max(trees[tree.path], tree.right);
        for (const auto& [path, right] : trees) show({path, right});
        for (const auto& [path, target] : grants.links) cover_unsearchable(path);
    }

    Status apply() {
        for (auto& [path, mount] : mounts_) {
            if (Status copied = mount.shows_host ? copy_tree(path, mount) : Status(); !copied) return copied;
        }
        mount_attr closed{.attr_set = MOUNT_ATTR_RDONLY};
        if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &closed, sizeof closed) != 0)
            return fail_errno("cannot make the system read-only");
        for (const auto& [path, mount] : mounts_) {
            if (Status placed = place(path, mount); !placed) return placed;
        }
        for (const auto& [path, target] : grants_.links) {
            if (!is_covered(path)) continue;
            std::error_code ignored;
            fs::create_directories(path.parent_path(), ignored);
            fs::create_symlink(target, path, ignored);
        }
        return {};
    }

private:
    const std::pair<const Path, Mount>* nearest(const Path& path) const {
        const std::pair<const Path, Mount>* found = nullptr;
        for (const auto& entry : mounts_) found = lies_within(path, entry.first) ? &entry : found;
        return found;
    }

    bool is_covered(const Path& path) const {
        const auto* const above = nearest(path);
        return above != nullptr && !above->second.shows_host;
    }

    // The user must be able to walk down to the path. Beneath a cover, the directories on the way are ours.
    void cover_unsearchable(const Path& path) {
        const auto* const above = nearest(path);
        if (!user_ || is_covered(path) || (above != nullptr && above->second.as_owner)) return;
        if (lies_within(path.parent_path(), own_)) return;
        const std::optional<Path> barrier = first_unsearchable(*user_, path, above != nullptr ? above->first : "/");
        if (barrier) mounts_.try_emplace(*barrier);
    }

    void show(const Grant& tree) {
        cover_unsearchable(tree.path);
        const auto* const above = nearest(tree.path);
        const bool own = lies_within(tree.path, own_);
        const bool writable = tree.right >= Right::write;
        const bool as_owner = user_ && !own && !is_open_to(*user_, tree);
        const bool shown = above == nullptr ? !writable && !as_owner
                                            : above->second.shows_host && (above->second.writable || !writable) &&
                                                  above->second.as_owner == as_owner;
        if (!shown) mounts_[tree.path] = {.shows_host = true, .writable = writable, .as_owner = as_owner};
    }

    Status copy_tree(const Path& path, Mount& mount) {
        const Fd source = open_real_path(path);
        constexpr unsigned whole = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH;
        mount.tree.reset(source ? open_tree(source.get(), "", whole) : -1);
        struct stat info{};
        if (!mount.tree || fstat(source.get(), &info) != 0) return fail_errno("cannot mount {}", path.native());
        mount.directory = S_ISDIR(info.st_mode);
        mount_attr changes{.attr_set = mount.writable ? 0U : MOUNT_ATTR_RDONLY};
        if (mount.as_owner && user_) {
            if (!mapping_) mapping_ = mapping_root_to(*user_).value_or(Fd());
            changes.attr_set |= MOUNT_ATTR_IDMAP;
            changes.userns_fd = mapping_.get();
        }
        if (mount_setattr(mount.tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &changes, sizeof changes) == 0) return {};
        return fail_errno("cannot mount {}", path.native());
    }

    Status place(const Path& path, const Mount& mount) const {
        if (is_covered(path.parent_path())) {
            std::error_code ignored;
            fs::create_directories(mount.directory ? path : path.parent_path(), ignored);
            if (!mount.directory) mknod(path.c_str(), S_IFREG, 0);
        }
        if (!mount.shows_host) return mount_new("tmpfs", path, MS_NODEV, mount.writable ? "mode=1777" : "mode=755");
        const Fd target = open_real_path(path);
        constexpr unsigned by_descriptor = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
        if (target && move_mount(mount.tree.get(), "", target.get(), "", by_descriptor) == 0) return {};
        return fail_errno("cannot mount {}", path.native());
    }

    const Grants& grants_;
    std::vector<Path> own_;
    std::optional<TaskUser> user_;
    std::map<Path, Mount> mounts_;
    Fd mapping_;
};

}  // namespace

int fork_into_namespaces() {
    return fork_with(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | (geteuid() == 0 ? 0 : CLONE_NEWUSER));
}

Status set_up_namespaces(const Grants& grants, const TaskUser& self, const std::optional<TaskUser>& user,
                         bool cover_hidden) {
    if (Status mapped = self.uid == 0 ? Status() : map_ids("/proc/self", self, self); !mapped) return mapped;
    // The host's later mounts still arrive, as those of /cvmfs must.
    if (mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) return fail_errno("cannot have its own mounts");
    // A container, or a unit that covers parts of /proc, makes the kernel refuse this.
    if (Status mounted = mount_new("proc", "/proc", MS_NODEV | MS_NOEXEC, nullptr); !mounted) return mounted;
    const mode_t mask = umask(022);
    Status applied = Mounts(grants, user, cover_hidden).apply();
    umask(mask);
    if (!applied) return applied;
    mount_attr opened{.attr_clr = MOUNT_ATTR_RDONLY};
    if (mount_setattr(AT_FDCWD, "/proc", 0, &opened, sizeof opened) != 0) return fail_errno("cannot open /proc");
    if (Status mounted = mount_new("devpts", "/dev/pts", MS_NOEXEC, "mode=600,ptmxmode=666"); !mounted) return mounted;
    if (chdir(grants.slot.c_str()) != 0) return fail_errno("cannot enter the slot");
    return {};
}

void start_pids_after(int pid) {
    static_cast<void>(put("/proc/sys/kernel/ns_last_pid", std::to_string(pid)));  // not every kernel has it
}

}  // namespace holdfast
