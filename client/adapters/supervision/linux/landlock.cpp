#include "client/adapters/supervision/linux/landlock.h"

#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/os/posix/error.h"
#include "client/adapters/supervision/linux/real_path.h"

namespace holdfast {
namespace {

// Debian 12's headers end at version 2.
constexpr std::uint64_t truncating = 1U << 14;      // version 3
constexpr std::uint64_t connecting = 1U << 16;      // version 9: to a socket file made outside the sandbox
constexpr std::uint64_t abstract_sockets = 1U;      // version 6, a scope
constexpr std::uint64_t outside_signals = 1U << 1;  // likewise

struct Attributes {
    std::uint64_t files = 0;
    std::uint64_t network = 0;
    std::uint64_t scopes = 0;
};

constexpr std::uint64_t reading =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t writing =
    LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER | truncating;
// Never granted: a node of its own making would open any card or disk.
constexpr std::uint64_t making_nodes = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK;
constexpr std::uint64_t of_a_file =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | truncating | connecting;

std::uint64_t bits_of(Right right) {
    switch (right) {
        case Right::list: return LANDLOCK_ACCESS_FS_READ_DIR;
        case Right::read: return reading;
        case Right::connect: return reading | connecting;
        case Right::write: return reading | writing;
        case Right::all: break;
    }
    return reading | writing | connecting;
}

}  // namespace

Result<Ruleset> Ruleset::create(int abi) {
    Attributes handled{.files = bits_of(Right::all) | making_nodes};
    if (abi < 3) handled.files &= ~truncating;
    if (abi < 9) handled.files &= ~connecting;
    if (abi >= 6) handled.scopes = abstract_sockets | outside_signals;
    // An older kernel takes the longer structure as long as the part that it does not know is zero.
    Fd rules(static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
    if (!rules) return fail_errno("cannot make Landlock's rules");
    return Ruleset(std::move(rules), handled.files);
}

Status Ruleset::grant(const Path& path, Right right) const {
    const Fd place = open_real_path(path);
    if (!place && (errno == EMFILE || errno == ENFILE || errno == ENOMEM)) {
        return fail_errno("cannot open {}", path.native());
    }
    struct stat info{};
    if (!place || fstat(place.get(), &info) != 0) return {};
    const std::uint64_t possible = S_ISDIR(info.st_mode) ? handled_ : handled_ & of_a_file;
    const landlock_path_beneath_attr rule{.allowed_access = bits_of(right) & possible, .parent_fd = place.get()};
    if (rule.allowed_access == 0) return {};
    // EBADFD: a pipe or the like, which Landlock does not restrict.
    if (syscall(SYS_landlock_add_rule, rules_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0 && errno != EBADFD) {
        return fail_errno("cannot grant {}", path.native());
    }
    return {};
}

Status Ruleset::enforce() const {
    if (syscall(SYS_landlock_restrict_self, rules_.get(), 0) != 0) return fail_errno("cannot apply Landlock's rules");
    return {};
}

}  // namespace holdfast
