#include "client/programs/supervisor/linux/broker_policy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/base/text.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/core/model/file_rules.h"

namespace holdfast {
namespace {

// Anywhere in a name, since the client and editors write beside a file before they rename.
constexpr std::string_view settings_names[] = {"app_config.xml", "app_info.xml"};
// Where glibc's loader looks, beneath each directory of the library path.
constexpr std::string_view loader_directories[] = {"glibc-hwcaps", "tls",  "x86_64", "haswell", "avx512_1",
                                                   "xeon_phi",     "i686", "sse2",   "aarch64", "atomics"};

// The project's directory is first on every task's library path, so a library there is part of each program.
bool is_for_loader(std::string_view name) {
    return (name.starts_with("lib") && (name.ends_with(".so") || contains(name, ".so."))) ||
           std::ranges::count(loader_directories, name) > 0;
}

std::optional<ino_t> inode_of(const Path& path) {
    struct stat info{};
    return lstat(path.c_str(), &info) == 0 ? std::optional(info.st_ino) : std::nullopt;
}

}  // namespace

BrokerPolicy::BrokerPolicy(const Grants& grants, const Sandbox& sandbox, std::vector<Path> shared, Fd lists)
    : grants_(grants),
      shared_(std::move(shared)),
      lists_(std::move(lists)),
      list_name_(sandbox.program_list.filename()),
      mps_(!sandbox.mps.empty()) {}

// Without regard to case, as some file systems have none.
Access BrokerPolicy::in_project(const Path& real) const {
    const Path name = to_lower(real.lexically_relative(grants_.project).native());
    const std::string top = *name.begin();
    const auto is_in_top = [&](std::string_view part) { return contains(top, part); };
    if (top == parts_directory || is_for_loader(top) || std::ranges::any_of(settings_names, is_in_top))
        return Access::guarded;
    // Read each time: the project may have sent another version since the task began.
    const Fd file(openat(lists_.get(), list_name_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && lists_ && errno != ENOENT) return Access::guarded;
    const std::string list = to_lower(file ? read_all(file).value_or("") : "");
    for (const std::string_view program : split(list, '\0')) {
        if (lies_within(Path(program).lexically_normal(), name)) return Access::guarded;
    }
    return Access::brokered;
}

Access BrokerPolicy::in_shared(const Path& real, const Path& directory) const {
    const std::string name = *real.lexically_relative(directory).begin();
    if (name == "." || name == "nvidia-mps") return Access::none;
    // MPS's server and its clients make files there for each other.
    if (mps_ && directory.filename() == "shm" && (name.starts_with("cuda") || name.starts_with("MPS")))
        return Access::brokered;
    const std::optional<ino_t> inode = inode_of(directory / name);
    if (!inode) return real == directory / name ? Access::vacant : Access::none;
    const auto made = made_.find(directory / name);
    return made != made_.end() && made->second == inode ? Access::brokered : Access::none;
}

Access BrokerPolicy::access_to(const Path& real) const {
    if (lies_within(real, grants_.writable)) return Access::direct;
    if (lies_within(real, grants_.project)) return in_project(real);
    for (const Path& directory : shared_) {
        if (lies_within(real, directory)) return in_shared(real, directory);
    }
    return Access::none;
}

Access BrokerPolicy::access_to(const Entry& entry) const {
    if (entry.name == ".") return Access::none;
    if (lies_within(entry.parent, grants_.writable)) return Access::direct;
    if (lies_within(entry.parent, grants_.project)) return in_project(entry.path());
    for (const Path& directory : shared_) {
        if (lies_within(entry.parent, directory)) return in_shared(entry.path(), directory);
    }
    return Access::none;
}

bool BrokerPolicy::may_connect(const Path& real) const {
    const auto allows = [&](const Grant& rule) {
        return (rule.right == Right::connect || rule.right == Right::all) && lies_within(real, rule.path);
    };
    return access_to(real) != Access::none || std::ranges::any_of(grants_.rules, allows);
}

void BrokerPolicy::note(const Entry& entry) {
    if (std::count(shared_.begin(), shared_.end(), entry.parent) == 0) return;
    if (const std::optional<ino_t> inode = inode_of(entry.path())) {
        made_[entry.path()] = *inode;
    } else {
        made_.erase(entry.path());
    }
}

void BrokerPolicy::remove_shared_files() {
    for (const auto& [path, inode] : made_) {
        std::error_code ignored;
        if (inode_of(path) == inode) std::filesystem::remove_all(path, ignored);
    }
}

// The broker adopts every orphan, so each of the task's processes descends from it.
bool BrokerPolicy::is_task(int pid) {
    for (std::optional<ProcessStat> info; pid > 1 && (info = read_process_stat(pid)); pid = info->parent) {
        if (info->parent == getpid()) return true;
    }
    return false;
}

}  // namespace holdfast
