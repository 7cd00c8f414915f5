#include "client/task/sandbox.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sys/stat.h>
#include <algorithm>
#include <cstdlib>

#include "api/base/lookup.h"
#include "api/base/text.h"
#include "client/task/environment.h"
#include "client/task/kernel_support.h"
#include "client/task/landlock.h"
#include "client/task/limit_guard.h"
#include "client/task/real_path.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_directories[] = {"/usr",   "/bin",       "/sbin",      "/lib",
                                              "/lib32", "/lib64",     "/libx32",    "/etc",
                                              "/opt",   "/nix/store", "/gnu/store", "/run/opengl-driver"};
constexpr const char* driver_variables[] = {"LD_LIBRARY_PATH",    "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
                                            "OPENCL_VENDOR_PATH", "OPENCL_LAYERS",   "LD_PRELOAD"};
// The resolver's file is often a link into /run.
constexpr const char* system_services[] = {"/etc/resolv.conf", "/run/systemd/resolve", "/run/nscd",
                                           "/run/nvidia-persistenced"};
constexpr const char* mps_directory = "/tmp/nvidia-mps";
// Not /dev/tty or /dev/pts, through which a task could type into the user's shell.
constexpr const char* plain_devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
// How the names of NVIDIA's, Jetson's, AMD's, Arm's and WSL's nodes begin.
constexpr const char* driver_devices[] = {"nvidia", "nvhost", "nvmap", "nvgpu", "kfd", "mali", "dxg", "dri"};
constexpr const char* shared_temporaries[] = {"/dev/shm", "/tmp", "/var/tmp"};
// The second is where distributions keep the stock client's password.
constexpr const char* always_hidden[] = {"/home", "/etc/boinc-client", "/root"};

std::optional<uid_t> owner_of(const Path& path) {
    struct stat facts{};
    return stat(path.c_str(), &facts) == 0 ? std::optional(facts.st_uid) : std::nullopt;
}

// Services' accounts have homes such as / and /usr/sbin, which are not theirs. A task can change a mode, but no owner.
bool is_own_home(const Path& home) {
    return home.is_absolute() && home.has_relative_path() &&
           (owner_of(home).value_or(geteuid()) == geteuid() || access(home.c_str(), W_OK) == 0);
}

// One that cannot be looked up just now stays as it is, since a task may have closed a directory on the way.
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
class Grants {
public:
    Grants(const Ruleset& rules, const Sandbox& sandbox) : rules_(rules) {
        std::vector<Path> hidden = sandbox.hidden;
        hidden.insert(hidden.end(), std::begin(always_hidden), std::end(always_hidden));
        if (const Path home = variable("HOME"); is_own_home(home)) hidden.push_back(home);
        hidden_ = canonical_paths(hidden);
        writable_ = canonical_paths(sandbox.writable);

        // A task that could replace the client's programs would be outside at the next start.
        const Path programs = program_directory();
        for (const Path& real : canonical_paths({std::begin(shared_temporaries), std::end(shared_temporaries)})) {
            if (lies_within(programs, real) || holds_hidden(real)) continue;
            writable_.push_back(real);
            add(real, Right::write);
        }
    }

    void as_it_is(const Path& path, Right right) {
        if (const auto real = real_path(path, writable_)) add(*real, right);
    }

    void whole_or_not(const Path& path, Right right) {
        if (const auto real = real_path(path, writable_); real && !holds_hidden(*real)) add(*real, right);
    }

    // The name of a hidden file is no secret, but those in a hidden directory are.
    void names_in(const Path& directory) {
        const auto is_exposed = [&](const Path& one) {
            std::error_code gone;
            return lies_within(one, directory) && fs::is_directory(one, gone);
        };
        if (std::none_of(hidden_.begin(), hidden_.end(), is_exposed)) as_it_is(directory, Right::list);
    }

    // A directory that holds something hidden is granted entry by entry, and cannot itself be listed.
    void around_hidden(const Path& path, Right right) {
        if (const auto real = real_path(path, writable_)) descend(*real, right);
    }

    const Status& status() const { return status_; }

private:
    void add(const Path& real, Right right) {
        if (status_) status_ = rules_.grant(real, right);
    }

    bool holds_hidden(const Path& real) const {
        return std::any_of(hidden_.begin(), hidden_.end(), [&](const Path& one) { return lies_within(one, real); });
    }

    void descend(const Path& real, Right right) {
        if (!holds_hidden(real)) return add(real, right);
        if (std::count(hidden_.begin(), hidden_.end(), real) > 0) return;
        for (const Path& entry : entries_of(real)) descend(entry, right);
    }

    const Ruleset& rules_;
    std::vector<Path> hidden_;
    std::vector<Path> writable_;  // by tasks, so no link there is believed
    Status status_;
};

void grant_machine(Grants& grants, const Path& root) {
    grants.around_hidden(root / "sys", Right::read);
    // CUDA writes to its own entries, and a rule for /proc/self would not cover a wrapper's children.
    // Landlock still keeps the memory, environment and descriptors of other processes closed.
    grants.around_hidden(root / "proc", Right::write);
    grants.names_in(root / "dev");
    grants.names_in(root / "dev/dri");
    for (const Path& entry : entries_of(root / "dev")) {
        const auto begins = [name = entry.filename().string()](const char* start) { return name.starts_with(start); };
        if (std::any_of(std::begin(driver_devices), std::end(driver_devices), begins)) {
            grants.around_hidden(entry, Right::write);
        }
    }
}

void grant_system(Grants& grants) {
    for (const char* const path : system_directories) grants.around_hidden(path, Right::read);
    for (const char* const path : system_services) grants.whole_or_not(path, Right::connect);
    // Any directory of our own user's could have been given that name by a task, such as the one with tmux's socket.
    if (const auto owner = owner_of(mps_directory); owner && *owner != geteuid())
        grants.whole_or_not(mps_directory, Right::connect);
    for (const char* const path : plain_devices) grants.as_it_is(path, Right::write);
    // Relative entries lead into the data directory.
    for (const char* const name : driver_variables) {
        const std::string list = variable(name);
        for (const std::string_view entry : split(list, ':')) {
            if (entry.starts_with('/')) grants.around_hidden(entry, Right::read);
        }
    }
    grant_machine(grants, "/");
    if (const Path root = variable("HOLDFAST_DEVICE_ROOT"); root.is_absolute()) grant_machine(grants, root);
}

// Under root a task keeps only the one that it needs in a data directory that belongs to another user.
Status drop_capabilities() {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3]{};
    if (syscall(SYS_capget, &header, held) != 0) return fail_errno("cannot read its capabilities");
    if (held[0].permitted == 0 && held[1].permitted == 0) return {};
    const __u32 kept = held[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
    __user_cap_data_struct few[_LINUX_CAPABILITY_U32S_3]{{kept, kept, 0}, {}};
    if (syscall(SYS_capset, &header, few) != 0) return fail_errno("cannot drop its capabilities");
    return {};
}

Status restrict_files(const Sandbox& sandbox, int abi) {
    const Result<Ruleset> rules = Ruleset::create(abi);
    if (!rules) return fail(rules);
    Grants grants(*rules, sandbox);
    grant_system(grants);
    for (const Path& path : sandbox.readable) grants.as_it_is(path, Right::read);
    for (const Path& path : sandbox.writable) grants.as_it_is(path, Right::all);
    return grants.status() ? rules->enforce() : grants.status();
}

// Made from inside, so a link that an earlier task left in their place leads nowhere that this one may not go.
void move_in(const Sandbox& sandbox) {
    forget_personal_variables();
    for (const auto& [name, path] : {std::pair{"HOME", sandbox.home},
                                     {"XDG_CACHE_HOME", sandbox.home / ".cache"},
                                     {"TMPDIR", sandbox.temporary}}) {
        std::error_code ignored;
        fs::create_directories(path, ignored);
        setenv(name, path.c_str(), 1);
    }
}

}  // namespace

Status enter_sandbox(const Sandbox& sandbox) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up new privileges");
    const int abi = landlock_abi();
    Status entered = abi >= least_landlock_abi ? restrict_files(sandbox, abi) : Status();
    if (entered && abi >= least_landlock_abi) entered = guard_others_limits();
    if (!entered) return entered;
    move_in(sandbox);
    return drop_capabilities();
}

std::vector<Path> card_nodes(const Path& root) {
    std::vector<Path> nodes;
    for (const auto& [directory, kind] :
         {std::pair<const char*, std::string_view>{"dev/dri", "card"}, {"dev/dri", "renderD"}, {"dev", "nvidia"}}) {
        for (Path& entry : entries_of(root / directory)) {
            const std::string name = entry.filename();
            if (name.starts_with(kind) && parse_integer(name.substr(kind.size())).value_or(-1) >= 0) {
                nodes.push_back(std::move(entry));
            }
        }
    }
    return nodes;
}

bool lies_within(const Path& path, const Path& directory) {
    return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first == directory.end();
}

}  // namespace holdfast
