#include "client/adapters/host/linux/host_info.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/os/file_info.h"
#include "api/os/this_process.h"

namespace holdfast {
namespace {

// The value on the first line that has this key.
std::string field(std::string_view text, std::string_view key, char separator = ':') {
    for (const std::string_view line : split(text, '\n')) {
        const std::size_t at = line.find(separator);
        if (at == std::string_view::npos || trim(line.substr(0, at)) != key) continue;
        std::string_view value = trim(line.substr(at + 1));
        const bool quoted = value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
        return std::string(quoted ? value.substr(1, value.size() - 2) : value);
    }
    return {};
}

double kibibytes(std::string_view text) {
    return 1024 * parse_real(text.substr(0, text.find(' '))).value_or(0);
}

void describe_cpu(HostInfo& host, const Path& root, std::string_view architecture) {
    const std::string all = read_file(root / "proc/cpuinfo").value_or("");
    const std::string_view first = std::string_view(all).substr(0, all.find("\n\n"));
    host.cpu_vendor = field(first, "vendor_id");
    host.cpu_model = field(first, "model name");
    host.cpu_features = field(first, "flags");
    host.cache_bytes = kibibytes(field(first, "cache size"));
    if (host.cpu_model.empty()) host.cpu_model = architecture;
    if (const std::string family = field(first, "cpu family"); !family.empty()) {
        host.cpu_model +=
            fmt::format(" [Family {} Model {} Stepping {}]", family, field(first, "model"), field(first, "stepping"));
    } else if (const std::string maker = field(first, "CPU implementer"); !maker.empty()) {
        host.cpu_vendor = "ARM";
        host.cpu_features = field(first, "Features");
        host.cpu_model +=
            fmt::format(" [Impl {} Arch {} Variant {} Part {} Rev {}]", maker, field(first, "CPU architecture"),
                        field(first, "CPU variant"), field(first, "CPU part"), field(first, "CPU revision"));
    }
}

// The stock client asks lsb_release where there is one, and statistics sites group hosts by the answer.
std::string distribution(const Path& root, std::string_view release) {
    std::string name = field(release, "NAME", '=');
    std::string id = field(release, "ID", '=');
    if (id.empty() || to_lower(name) == id || !file_info(root / "usr/bin/lsb_release")) return name;
    id[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(id[0])));
    return id;
}

// "Linux Debian", and "Debian GNU/Linux 12 (bookworm) [6.1.0-18-amd64|libc 2.36]".
void describe_system(HostInfo& host, const Path& root, const utsname& kernel) {
    Result<std::string> release = read_file(root / "etc/os-release");
    if (!release) release = read_file(root / "usr/lib/os-release").value_or("");
    host.os_name = trim(fmt::format("{} {}", kernel.sysname, distribution(root, *release)));

    std::array<char, 64> libc{};
    confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());  // "glibc 2.36"
    const std::string suffix = libc[0] == 'g' ? fmt::format("|{}", &libc[1]) : "";
    const std::string pretty = field(*release, "PRETTY_NAME", '=');
    host.os_version = fmt::format("{} [{}{}]", pretty.empty() ? kernel.release : pretty, kernel.release, suffix);
}

// 32-bit applications are offered only to a host that has their loader.
std::vector<std::string> platforms(const Path& root, std::string_view architecture) {
    if (architecture == "x86_64") {
        if (!file_info(root / "lib/ld-linux.so.2")) return {"x86_64-pc-linux-gnu"};
        return {"x86_64-pc-linux-gnu", "i686-pc-linux-gnu"};
    }
    if (architecture == "aarch64") {
        if (!file_info(root / "lib/ld-linux-armhf.so.3")) return {"aarch64-unknown-linux-gnu"};
        return {"aarch64-unknown-linux-gnu", "arm-unknown-linux-gnueabihf"};
    }
    if (architecture.starts_with("arm")) return {"arm-unknown-linux-gnueabihf"};
    if (architecture.ends_with("86")) return {"i686-pc-linux-gnu"};
    return {fmt::format("{}-unknown-linux-gnu", architecture == "ppc64le" ? "powerpc64le" : architecture)};
}

// Asks no name server, which could block.
std::string own_address() {
    ifaddrs* first = nullptr;
    if (getifaddrs(&first) != 0) return "127.0.0.1";
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
    for (const ifaddrs* link = first; link; link = link->ifa_next) {
        const bool useful = (link->ifa_flags & IFF_RUNNING) != 0 && (link->ifa_flags & IFF_LOOPBACK) == 0;
        if (!useful || !link->ifa_addr || link->ifa_addr->sa_family != AF_INET) continue;
        std::array<char, INET_ADDRSTRLEN> text{};
        inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(link->ifa_addr)->sin_addr, text.data(), text.size());
        return text.data();
    }
    return "127.0.0.1";
}

}  // namespace

int utc_offset_seconds(WallTime time) {
    tzset();
    return static_cast<int>(local_calendar(time).tm_gmtoff);
}

HostInfo read_host_info(const Path& root) {
    utsname kernel{};
    uname(&kernel);
    HostInfo host;
    host.platforms = platforms(root, kernel.machine);
    host.timezone_seconds = utc_offset_seconds(wall_now());
    host.domain_name = kernel.nodename;
    host.ip_address = own_address();
    describe_cpu(host, root, kernel.machine);
    describe_system(host, root, kernel);

    const CgroupLimits limits = cgroup_limits(root);
    const std::string memory = read_file(root / "proc/meminfo").value_or("");
    host.cpus = std::max(1, static_cast<int>(std::min<double>(processor_count(), limits.cpus)));
    host.memory_bytes = std::min(kibibytes(field(memory, "MemTotal")), limits.memory_bytes);
    host.swap_bytes = std::min(kibibytes(field(memory, "SwapTotal")), limits.swap_bytes);
    return host;
}

}  // namespace holdfast
