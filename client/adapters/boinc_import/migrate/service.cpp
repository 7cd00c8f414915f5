#include "client/adapters/boinc_import/migrate/service.h"

#include <cstdio>

#include "api/os/process.h"

namespace holdfast {

// It keeps our terminal, so that the user sees what it says.
Result<bool> SystemService::systemctl(const std::string& verb) const {
    std::fflush(stdout);
    auto child = ChildProcess::start({.program = "systemctl",
                                      .arguments = {"--quiet", verb, unit_},
                                      .mode = SpawnMode::foreground,
                                      .search_path = true});
    if (child) return child->wait().succeeded();
    return fail_system(child.error(),
                       "without systemd, stop both clients yourself and give --no-services; cannot run systemctl");
}

Result<bool> SystemService::is_active() const {
    if (unit_.empty()) return false;
    return systemctl("is-active");
}

Status SystemService::command(const std::string& verb) const {
    if (unit_.empty()) return {};
    const auto succeeded = systemctl(verb);
    if (!succeeded) return fail(succeeded);
    return *succeeded ? Status() : fail("`systemctl {} {}` failed", verb, unit_);
}

}  // namespace holdfast
