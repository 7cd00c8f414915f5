// What /dev, /proc and /sys tell of the computer's use. `root` holds them. Nothing here opens a device or a display.
#include "client/adapters/host/linux/host_info.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "api/base/text.h"
#include "api/os/file_info.h"
#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/process_tree.h"

namespace holdfast {
namespace {

constexpr std::size_t longest_comm = 15;

bool is_number(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Our own time moves from a process to its parent when it ends, so the sum over the family only grows.
Seconds own_cpu_time() {
    std::vector<int> family = descendants_of(getpid());
    family.insert(family.begin(), getpid());
    Seconds total{};
    for (const int pid : family) {
        const ProcessStat info = read_process_stat(pid).value_or(ProcessStat());
        total += info.own_cpu + info.reaped_cpu;
    }
    return total;
}

// The kernel's name for a process is cut short, and is a script's own. The first argument may be a Windows path.
bool is_named(const Path& process, const std::string& comm, const std::string& name) {
    if (comm != name.substr(0, longest_comm)) return false;
    if (name.size() <= longest_comm) return true;
    return contains(to_lower(read_file(process / "cmdline").value_or("")), name);
}

}  // namespace

// Serial ports are left out: a modem or a sensor is no user.
std::optional<Seconds> terminal_idle_time(const Path& root, const std::vector<std::string>& ignored, WallTime now) {
    std::optional<Seconds> least;
    for (const auto& [folder, prefix] : {std::pair{"dev", "tty"}, {"dev/pts", ""}}) {
        for (const Path& path : entries_of(root / folder)) {
            const std::string name = path.filename();
            if (!name.starts_with(prefix) || !is_number(name.substr(std::string_view(prefix).size()))) continue;
            const std::string usual = fmt::format("/{}/{}", folder, name);
            const auto covers = [&](const std::string& start) { return usual.starts_with(start); };
            struct stat info{};
            if (std::ranges::any_of(ignored, covers) || stat(path.c_str(), &info) != 0) continue;
            const Seconds silence = now - from_unix_seconds(static_cast<double>(info.st_atime));
            if (silence < Seconds(-10)) continue;  // the clock has been set back since
            least = std::min(least.value_or(Seconds::max()), std::max(silence, Seconds()));
        }
    }
    return least;
}

// The battery of a mouse has the scope "Device".
bool is_on_battery(const Path& root) {
    bool discharging = false;
    for (const Path& supply : entries_of(root / "sys/class/power_supply")) {
        if (read_attribute(supply / "scope") == "Device") continue;
        const std::string type = read_attribute(supply / "type");
        if (type == "Battery" || type == "UPS") {
            discharging |= read_attribute(supply / "status") == "Discharging";
        } else if (parse_integer(read_attribute(supply / "online")).value_or(0) > 0) {
            return false;
        }
    }
    return discharging;
}

std::optional<CpuTimes> cpu_times(const Path& root) {
    std::array<cpu_set_t, 8> allowed{};
    const bool confined = sched_getaffinity(0, sizeof allowed, allowed.data()) == 0;
    const std::string text = read_attribute(root / "proc/stat");
    double all = 0;
    double busy = 0;
    for (const std::string_view line : split(text, '\n')) {
        // cpuN USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ STEAL. Interrupts may be our own cards', so are no one's.
        const std::vector<std::string_view> fields = split(line, ' ');
        if (fields.size() < 9 || !line.starts_with("cpu") || !is_number(fields[0].substr(3))) continue;
        const auto number = static_cast<std::size_t>(parse_integer(fields[0].substr(3)).value_or(0));
        if (confined && !CPU_ISSET_S(number, sizeof allowed, allowed.data())) continue;
        for (std::size_t index = 1; index < 9; ++index) {
            const double ticks = parse_real(fields[index]).value_or(0);
            all += ticks;
            busy += index <= 3 ? ticks : 0;
        }
    }
    if (all == 0) return std::nullopt;
    const auto ticks_a_second = static_cast<double>(sysconf(_SC_CLK_TCK));
    return CpuTimes{all / ticks_a_second, busy / ticks_a_second - own_cpu_time().count()};
}

std::vector<std::string> running_programs(const Path& root, const std::vector<std::string>& names) {
    std::set<std::string> ours{std::to_string(getpid())};
    for (const int pid : descendants_of(getpid())) ours.insert(std::to_string(pid));
    std::set<std::string> found;
    for (const Path& process : entries_of(root / "proc")) {
        const std::string number = process.filename();
        if (!is_number(number) || ours.contains(number)) continue;
        const std::string comm = to_lower(read_attribute(process / "comm"));
        for (const std::string& name : names) {
            // One that has ended, and has not been waited for, has no arguments.
            if (is_named(process, comm, to_lower(Path(name).filename().native())) &&
                !read_attribute(process / "cmdline").empty())
                found.insert(name);
        }
    }
    return {found.begin(), found.end()};
}

bool is_container(const Path& root) {
    return file_info(root / ".dockerenv") || file_info(root / "run/.containerenv") ||
           file_info(root / "run/systemd/container");
}

}  // namespace holdfast
