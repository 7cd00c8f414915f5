#include "client/adapters/supervision/sandbox.h"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/kernel_support.h"

namespace holdfast {

std::optional<std::string> why_no_sandbox() {
    const int abi = landlock_abi();
    return abi < least_landlock_abi ? std::optional(sandbox_gaps(abi).front()) : std::nullopt;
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
    const std::string& text = path.native();
    const std::string& start = directory.native();
    return !start.empty() && text.starts_with(start) &&
           (text.size() == start.size() || start.back() == '/' || text[start.size()] == '/');
}

bool lies_within(const Path& path, const std::vector<Path>& directories) {
    return std::ranges::any_of(directories, [&](const Path& one) { return lies_within(path, one); });
}

int landlock_abi() {
    return static_cast<int>(
        std::max(0L, syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION)));
}

bool may_read_descendants() {
    return parse_integer(read_attribute("/proc/sys/kernel/yama/ptrace_scope")).value_or(0) < 2;
}

std::string gap_without_broker(std::string_view cause) {
    return fmt::format(
        "Tasks' system calls cannot be checked, because {}. A task can replace its project's programs and settings, "
        "and without namespaces or the latest Landlock it can reach further: see docs/reference/security.md.",
        cause);
}

std::vector<std::string> sandbox_gaps(int abi) {
    if (abi < least_landlock_abi) {
        return {
            "The sandbox needs Linux 5.19 or later with Landlock switched on. Here tasks can open every card and "
            "replace their project's programs. If the host refuses namespaces too, they run without a sandbox for "
            "files, and can read the client's keys and passwords."};
    }
    if (!may_read_descendants()) return {gap_without_broker("kernel.yama.ptrace_scope is above 1")};
    return {};
}

}  // namespace holdfast
