#include "client/programs/supervisor/linux/task_user.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "api/os/lookup.h"
#include "api/os/posix/error.h"
#include "client/adapters/supervision/linux/real_path.h"

namespace holdfast {
namespace {

// Not nobody's 65534, which other services share. A container's 65,536 uids include it.
constexpr unsigned spare_id = 65533;
constexpr int deepest = 64;

// While it lives, the kernel checks files for this thread as it would for the user.
class ActingAs {
public:
    explicit ActingAs(const TaskUser& user) {
        setfsgid(user.gid);
        setfsuid(user.uid);
    }
    ActingAs(const ActingAs&) = delete;
    ActingAs& operator=(const ActingAs&) = delete;
    ~ActingAs() {
        setfsuid(geteuid());
        setfsgid(getegid());
    }
};

bool may(const TaskUser& user, const Path& path, int wanted) {
    const Fd file(open(path.c_str(), O_PATH | O_CLOEXEC));
    const ActingAs acting(user);
    return !file || faccessat(file.get(), "", wanted, AT_EACCESS | AT_EMPTY_PATH) == 0 || errno != EACCES;
}

// A file with a second hard link may be one from outside. Returns the file, if it is a directory.
Fd chown_entry(const TaskUser& user, const Fd& directory, const Path& name) {
    Fd file(openat(directory.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat info{};
    if (!file || fstat(file.get(), &info) != 0) return {};
    if (info.st_uid != user.uid && (S_ISDIR(info.st_mode) || info.st_nlink == 1))
        fchownat(file.get(), "", user.uid, user.gid, AT_EMPTY_PATH);
    return S_ISDIR(info.st_mode) ? std::move(file) : Fd();
}

void chown_beneath(const TaskUser& user, const Fd& directory, int levels) {
    for (const std::string& name : names_in(fmt::format("/proc/self/fd/{}", directory.get()))) {
        if (const Fd inner = chown_entry(user, directory, name); inner && levels > 0)
            chown_beneath(user, inner, levels - 1);
    }
}

void find_private(const Path& directory, std::vector<Path>& found) {
    for (const Path& entry : entries_of(directory)) {
        struct stat info{};
        if (lstat(entry.c_str(), &info) != 0) continue;
        if ((info.st_mode & S_IROTH) == 0) {
            found.push_back(entry);
        } else if (S_ISDIR(info.st_mode)) {
            find_private(entry, found);
        }
    }
}

}  // namespace

TaskUser task_user_of(const Path& data_directory) {
    struct stat info{};
    if (stat(data_directory.c_str(), &info) != 0 || info.st_uid == 0) return {spare_id, spare_id};
    return {info.st_uid, info.st_gid != 0 ? info.st_gid : spare_id};
}

// All cards count, since a project's tasks share its files and so must have one user.
bool prepare_to_become(const TaskUser& user) {
    std::vector<Path> nodes = card_nodes("/");
    if (!nodes.empty()) nodes.insert(nodes.end(), {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/kfd"});
    std::vector<gid_t> groups;
    for (const Path& node : nodes) {
        struct stat info{};
        if (stat(node.c_str(), &info) == 0 && info.st_gid != 0) groups.push_back(info.st_gid);
    }
    if (setgroups(groups.size(), groups.data()) != 0) return false;
    {
        const ActingAs acting(user);
        // Each returns the id that was in force.
        if (static_cast<uid_t>(setfsuid(user.uid)) != user.uid || static_cast<gid_t>(setfsgid(user.gid)) != user.gid)
            return false;
    }
    // A display's node is not needed to compute.
    return std::ranges::all_of(nodes, [&](const Path& node) {
        return node.filename().native().starts_with("card") || may(user, node, R_OK | W_OK);
    });
}

bool is_open_to(const TaskUser& user, const Grant& grant) {
    struct stat info{};
    if (stat(grant.path.c_str(), &info) != 0 || info.st_uid != 0) return true;  // uid 0 would not help
    return may(user, grant.path, R_OK | (S_ISDIR(info.st_mode) ? X_OK : 0) | (grant.right >= Right::write ? W_OK : 0));
}

std::optional<Path> first_unsearchable(const TaskUser& user, const Path& path, const Path& start) {
    Path above;
    for (const Path& part : path.parent_path()) {
        above /= part;
        if (!lies_within(start, above) && !may(user, above, X_OK)) return above;
    }
    return std::nullopt;
}

bool open_way_for(const TaskUser& user, const Sandbox& sandbox, const Grants& grants) {
    const std::vector<Path> own{grants.slot, grants.project};
    const auto is_usable = [&](const Grant& tree) {
        if (lies_within(tree.path, own)) return true;
        const std::optional<Path> barrier = first_unsearchable(user, tree.path);
        return (!barrier || *barrier == sandbox.data) && is_open_to(user, tree);
    };
    if (first_unsearchable(user, sandbox.data) || !std::ranges::all_of(grants.trees, is_usable)) return false;
    for (const Path& way : {sandbox.data, sandbox.slot.parent_path(), sandbox.project.parent_path()}) {
        using std::filesystem::perms;
        std::error_code failed;
        if (!may(user, way, X_OK)) permissions(way, perms::others_exec, std::filesystem::perm_options::add, failed);
    }
    return !first_unsearchable(user, grants.slot) && !first_unsearchable(user, grants.project);
}

void chown_task_files(const TaskUser& user, const Sandbox& sandbox) {
    const Fd slot(open(sandbox.slot.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const Fd project(open(sandbox.project.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    chown_beneath(user, chown_entry(user, slot, "."), deepest);
    // A project can have many thousand files, so all of them are looked at only when its owner changes.
    if (struct stat info{}; fstat(project.get(), &info) == 0 && info.st_uid != user.uid) {
        chown_beneath(user, project, deepest);
        chown_entry(user, project, ".");
    }
    std::vector<Path> files = sandbox.files;
    for (const Path& path : {sandbox.home, sandbox.temporary})
        files.push_back(path.lexically_relative(sandbox.project));
    for (const Path& file : files) {
        Fd directory = chown_entry(user, project, ".");
        for (const Path& part : file) directory = part == ".." ? Fd() : chown_entry(user, directory, part);
    }
}

std::vector<Path> private_system_files() {
    std::vector<Path> found;
    find_private("/etc", found);
    return found;
}

Status drop_privileges(const std::optional<TaskUser>& user) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up new privileges");
    if (user && (setresgid(user->gid, user->gid, user->gid) != 0 || setresuid(user->uid, user->uid, user->uid) != 0))
        return fail_errno("cannot become user {}", user->uid);
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    __user_cap_data_struct empty_sets[_LINUX_CAPABILITY_U32S_3]{};
    if (syscall(SYS_capset, &header, empty_sets) != 0) return fail_errno("cannot drop its capabilities");
    return {};
}

}  // namespace holdfast
