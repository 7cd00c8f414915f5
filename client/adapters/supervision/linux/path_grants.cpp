#include "client/adapters/supervision/linux/path_grants.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/real_path.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_directories[] = {"/usr",
                                              "/bin",
                                              "/sbin",
                                              "/lib",
                                              "/lib32",
                                              "/lib64",
                                              "/libx32",
                                              "/etc",
                                              "/opt",
                                              "/cvmfs",
                                              "/nix/store",
                                              "/gnu/store",
                                              "/run/opengl-driver"};
constexpr const char* driver_variables[] = {"LD_LIBRARY_PATH",    "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                            "OPENCL_VENDOR_PATH", "OPENCL_LAYERS",   "LD_PRELOAD"};
// The resolver's file is often a symlink into /run.
constexpr const char* system_services[] = {"/etc/resolv.conf", "/run/systemd/resolve", "/run/nscd",
                                           "/run/nvidia-persistenced"};
// Not /dev/tty or the host's /dev/pts, through which a task could type into the user's shell.
constexpr const char* plain_devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                         "/dev/random", "/dev/urandom", "/dev/ptmx"};
// How the names of NVIDIA's, Jetson's, AMD's, Arm's and WSL's nodes begin.
constexpr const char* driver_devices[] = {"nvidia", "nvhost", "nvmap", "nvgpu", "kfd", "mali", "dxg", "dri"};
constexpr const char* temporaries[] = {"/dev/shm", "/tmp", "/var/tmp"};
// The second is where distributions keep the stock client's password.
constexpr const char* always_hidden[] = {"/home", "/etc/boinc-client", "/root"};

// Services' accounts have homes such as / and /usr/sbin, which are not theirs.
bool is_own_home(const Path& home) {
    struct stat info{};
    return home.is_absolute() && home.has_relative_path() &&
           (stat(home.c_str(), &info) != 0 || info.st_uid == geteuid() || access(home.c_str(), W_OK) == 0);
}

// One that cannot be looked up just now stays as it is, since a directory on the way may be closed.
std::vector<Path> canonical_paths(const std::vector<Path>& paths) {
    std::vector<Path> found;
    for (const Path& path : paths) {
        std::error_code error;
        Path real = fs::canonical(path, error);
        if (!error) found.push_back(std::move(real));
        if (error == std::errc::permission_denied) found.push_back((path / "").lexically_normal().parent_path());
    }
    return found;
}

// Landlock's rules only add rights, so what is hidden must not lie beneath anything that is granted.
class GrantFinder {
public:
    GrantFinder(const Sandbox& sandbox, const std::vector<Path>& also_hidden) {
        std::vector<Path> hidden = sandbox.hidden;
        hidden.insert(hidden.end(), std::begin(always_hidden), std::end(always_hidden));
        if (const Path home = variable("HOME"); is_own_home(home)) hidden.push_back(home);
        found.hidden = canonical_paths(hidden);
        found.hidden.insert(found.hidden.end(), also_hidden.begin(), also_hidden.end());
        std::vector<Path> open = sandbox.writable;
        open.insert(open.end(), {sandbox.slot, sandbox.project});
        if (!sandbox.data.empty()) {
            const std::vector<Path> projects = entries_of(sandbox.data / "projects");
            open.insert(open.end(), projects.begin(), projects.end());
            open.push_back(sandbox.data / "slots");
        }
        distrusted_ = canonical_paths(open);
        // Without namespaces a task can make directories there, though not the one that leads to the data directory.
        for (const Path& shared : canonical_paths({std::begin(temporaries), std::end(temporaries)})) {
            for (Path& place : lies_within(sandbox.data, shared) ? entries_of(shared) : std::vector{shared}) {
                if (!lies_within(sandbox.data, place)) distrusted_.push_back(std::move(place));
            }
        }
    }

    // Empty if it grants nothing.
    Path grant(const Path& path, Right right) {
        const std::optional<Path> real = resolve(path, right);
        if (real) found.rules.push_back({*real, right});
        if (real && right == Right::all) found.writable.push_back(*real);
        return real.value_or(Path());
    }

    void grant_unless_hiding(const Path& path, Right right) {
        if (const auto real = resolve(path, right); real && !holds_hidden(*real)) found.rules.push_back({*real, right});
    }

    // The name of a hidden file is no secret, but those in a hidden directory are.
    void names_in(const Path& directory) {
        const auto is_exposed = [&](const Path& one) {
            std::error_code gone;
            return lies_within(one, directory) && fs::is_directory(one, gone);
        };
        if (std::ranges::none_of(found.hidden, is_exposed)) grant(directory, Right::list);
    }

    // A directory that holds something hidden is granted entry by entry, and cannot itself be listed.
    void grant_around_hidden(const Path& path, Right right) {
        if (const auto real = resolve(path, right)) descend(*real, right);
    }

    Grants found;

private:
    std::optional<Path> resolve(const Path& path, Right right) {
        std::optional<Path> real = path.empty() ? std::nullopt : real_path(path, distrusted_, &found.links);
        if (real) found.trees.push_back({*real, right});
        return real;
    }

    bool holds_hidden(const Path& real) const {
        return std::ranges::any_of(found.hidden, [&](const Path& one) { return lies_within(one, real); });
    }

    void descend(const Path& real, Right right) {
        if (!holds_hidden(real)) return found.rules.push_back({real, right});
        if (std::ranges::count(found.hidden, real) > 0) return;
        for (const Path& entry : entries_of(real)) descend(entry, right);
    }

    std::vector<Path> distrusted_;  // tasks can write there, so no symlink there is followed
};

void grant_machine(GrantFinder& finder, const Path& root) {
    finder.grant_around_hidden(root / "sys", Right::read);
    finder.names_in(root / "dev");
    finder.names_in(root / "dev/dri");
    for (const Path& entry : entries_of(root / "dev")) {
        const auto begins = [name = entry.filename().string()](const char* start) { return name.starts_with(start); };
        if (std::ranges::any_of(driver_devices, begins)) {
            finder.grant_around_hidden(entry, Right::write);
        }
    }
}

void grant_system(GrantFinder& finder) {
    for (const char* const path : system_directories) finder.grant_around_hidden(path, Right::read);
    for (const char* const path : system_services) finder.grant_unless_hiding(path, Right::connect);
    for (const char* const path : plain_devices) finder.grant(path, Right::write);
    grant_machine(finder, "/");
    finder.found.trees.clear();

    // Relative entries lead into the data directory.
    for (const char* const name : driver_variables) {
        const std::string list = variable(name);
        for (const std::string_view entry : split(list, ':')) {
            if (entry.starts_with('/')) finder.grant_around_hidden(entry, Right::read);
        }
    }
    if (const Path root = variable("HOLDFAST_DEVICE_ROOT"); root.is_absolute()) {
        grant_machine(finder, root);
        finder.grant(root / "proc", Right::all);
    }
}

}  // namespace

Grants find_grants(const Sandbox& sandbox, const std::vector<Path>& also_hidden) {
    GrantFinder finder(sandbox, also_hidden);
    Grants& found = finder.found;
    grant_system(finder);
    finder.grant_unless_hiding(sandbox.mps, Right::all);
    for (const Path& path : sandbox.readable) finder.grant(path, Right::read);
    for (const Path& path : sandbox.writable) finder.grant(path, Right::all);
    found.slot = finder.grant(sandbox.slot, Right::all);
    found.project = finder.grant(sandbox.project, Right::connect);
    if (!found.project.empty()) found.trees.back().right = Right::all;
    for (const Path& path : {sandbox.home, sandbox.temporary}) finder.grant(path, Right::all);
    for (Path& real : canonical_paths({std::begin(temporaries), std::end(temporaries)})) {
        const bool known = std::ranges::count(found.temporaries, real) > 0;
        const auto holds_it = [&](const Grant& tree) {
            return lies_within(real, tree.path) && tree.right != Right::list;
        };
        if (!known && std::ranges::none_of(found.trees, holds_it)) found.temporaries.push_back(std::move(real));
    }
    return std::move(found);
}

Result<Ruleset> make_ruleset(const std::vector<Grant>& rules, int abi) {
    Result<Ruleset> set = Ruleset::create(abi);
    for (const Grant& rule : rules) {
        if (const Status added = set ? set->grant(rule.path, rule.right) : Status(); !added) return fail(added);
    }
    return set;
}

}  // namespace holdfast
