#include "client/adapters/boinc_import/migrate/service.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "api/os/posix/error.h"

namespace holdfast {

// It keeps our terminal, so that the user sees what it says.
Result<int> SystemService::call(const std::string& verb) const {
    std::array<std::string, 4> words{"systemctl", "--quiet", verb, unit_};
    std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
    std::fflush(stdout);
    pid_t pid = 0;
    if (const int code = ::posix_spawnp(&pid, arguments[0], nullptr, nullptr, arguments.data(), environ); code != 0)
        return fail_system(code,
                           "without systemd, stop both clients yourself and give --no-services; cannot run systemctl");
    int status = 0;
    while (::waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR) return fail_errno("cannot wait for systemctl");
    }
    return status;
}

Result<bool> SystemService::is_active() const {
    if (unit_.empty()) return false;
    return call("is-active").map([](int status) { return status == 0; });
}

Status SystemService::command(const std::string& verb) const {
    if (unit_.empty()) return {};
    const auto status = call(verb);
    if (!status) return fail(status);
    return *status == 0 ? Status() : fail("`systemctl {} {}` failed", verb, unit_);
}

}  // namespace holdfast
