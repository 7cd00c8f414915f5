#include "client/programs/probe/task_sandbox.h"

#include <sys/prctl.h>

#include "api/os/posix/error.h"
#include "api/os/this_process.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "client/adapters/supervision/linux/path_grants.h"

namespace holdfast::probe {

Status run_in_task_sandbox(std::vector<Path> hidden_nodes, const std::function<void()>& action) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up new privileges");
    // In place of a project's folder. It lies where it can still be removed from inside.
    const Result<Path> home = make_temporary_directory("/dev/shm/holdfast-probe-");
    std::vector<Grant> rules = find_grants({.hidden = std::move(hidden_nodes)}).rules;
    rules.insert(rules.end(), {{"/proc", Right::write}, {"/dev/shm", Right::write}});
    for (const char* const name : {"HOME", "XDG_CACHE_HOME", "TMPDIR"}) set_variable(name, home.value_or("/dev/shm"));
    Status entered = make_ruleset(rules, landlock_abi()).and_then(&Ruleset::enforce);
    if (entered) action();
    std::error_code ignored;
    if (home) std::filesystem::remove_all(*home, ignored);
    return entered;
}

}  // namespace holdfast::probe
