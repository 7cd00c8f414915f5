// The cgroup limits that a container or a service manager has put on this process.
#include "client/adapters/host/linux/host_info.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"

namespace holdfast {
namespace {

// "max", -1 and a missing file all mean that there is none.
double limit_in(std::string_view text) {
    const double value = parse_real(text).value_or(-1);
    return value < 0 ? CgroupLimits::none : value;
}

double cpus_in_list(std::string_view list) {
    std::int64_t count = 0;
    for (const std::string_view range : split(list, ',')) {
        const auto ends = split(range, '-');
        const auto first = parse_integer(ends.front());
        const auto last = parse_integer(ends.back());
        if (first && last) count += *last - *first + 1;
    }
    return count > 0 ? static_cast<double>(count) : CgroupLimits::none;
}

double cpus_in_quota(std::string_view quota, std::string_view period) {
    const double microseconds = parse_real(period).value_or(0);
    return microseconds > 0 ? limit_in(quota) / microseconds : CgroupLimits::none;
}

void tighten(CgroupLimits& limits, const Path& group) {
    const auto in = [&](const char* file) { return read_attribute(group / file); };
    const std::string quota = in("cpu.max");
    limits.cpus = std::min({limits.cpus, cpus_in_quota(split(quota, ' ').front(), split(quota, ' ').back()),
                            cpus_in_quota(in("cpu.cfs_quota_us"), in("cpu.cfs_period_us")),
                            cpus_in_list(in("cpuset.cpus.effective")), cpus_in_list(in("cpuset.effective_cpus"))});
    limits.memory_bytes =
        std::min({limits.memory_bytes, limit_in(in("memory.max")), limit_in(in("memory.limit_in_bytes"))});
    limits.swap_bytes = std::min(limits.swap_bytes, limit_in(in("memory.swap.max")));
}

// Our group in the hierarchy that has these mount options. Version 2's line names no controller.
std::optional<Path> group_in(std::string_view memberships, bool version_2, std::string_view options) {
    for (const std::string_view line : split(memberships, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() < 3) continue;
        const bool named = contains(fmt::format(",{},", options), fmt::format(",{},", fields[1]));
        if (version_2 ? fields[1].empty() : named) return line.substr(fields[0].size() + fields[1].size() + 2);
    }
    return std::nullopt;
}

}  // namespace

CgroupLimits cgroup_limits(const Path& root) {
    CgroupLimits limits;
    const std::string memberships = read_attribute(root / "proc/self/cgroup");
    const std::string mounts = read_attribute(root / "proc/self/mountinfo");
    for (const std::string_view line : split(mounts, '\n')) {
        // ID PARENT DEVICE ROOT MOUNT-POINT … - TYPE SOURCE OPTIONS
        const auto fields = split(line, ' ');
        if (fields.size() < 10 || !fields[fields.size() - 3].starts_with("cgroup")) continue;
        const std::optional<Path> group = group_in(memberships, fields[fields.size() - 3] == "cgroup2", fields.back());
        if (!group) continue;
        Path directory = root / Path(fields[4]).relative_path();
        tighten(limits, directory);
        // In a container the mount shows only the part of the hierarchy below ROOT.
        for (const Path& step : group->lexically_relative(fields[3])) {
            if (step == "..") break;
            tighten(limits, directory /= step);
        }
    }
    return limits;
}

}  // namespace holdfast
