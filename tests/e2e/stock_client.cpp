#include "tests/e2e/stock_client.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

namespace holdfast::test {
namespace {

bool put(const char* path, const std::string& text) {
    return open_file(path, O_WRONLY).and_then([&](const Fd& file) { return write_all(file, text); }).has_value();
}

bool unshare_network() {
    if (::unshare(CLONE_NEWNET) == 0) return true;
    const uid_t user = ::geteuid();
    const gid_t group = ::getegid();
    return ::unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && put("/proc/self/setgroups", "deny") &&
           put("/proc/self/uid_map", fmt::format("{0} {0} 1", user)) &&
           put("/proc/self/gid_map", fmt::format("{0} {0} 1", group));
}

Command stock_command(TestClient& place, const std::vector<std::string>& flags) {
    place.set_options("<dont_contact_ref_site>1</dont_contact_ref_site><use_all_gpus>1</use_all_gpus>");
    // With --no_gui_rpc it would never finish verifying a large file.
    Command command{{stock_program("boinc"), "--dir", place.directory(), "--no_info_fetch", "--skip_cpu_benchmarks",
                     "--gui_rpc_unix_domain"},
                    place.daemon_command().environment,
                    place.directory()};
    command.environment["PATH"] = place.directory() / "nothing";  // BOINC 8 would try docker and podman
    command.words.insert(command.words.end(), flags.begin(), flags.end());
    return command;
}

}  // namespace

std::string stock_program(const std::string& name) {
    const Path unpacked = program("holdfastd").parent_path() / "../stock/usr/bin" / name;
    return exists(unpacked) ? unpacked.native() : "/usr/bin/" + name;
}

bool enter_private_network() {
    if (!unshare_network()) return false;
    const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq loopback{};
    std::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
    loopback.ifr_flags = IFF_UP;
    return ::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) == 0;
}

StockClient::StockClient(TestClient& place, const std::vector<std::string>& flags)
    : directory_(place.directory()), child_(stock_command(place, flags)) {
    if (!eventually([&] { return !child_.running() || boinccmd({"--get_cc_status"}).status == 0; }) ||
        !child_.running())
        throw std::runtime_error("the stock client does not start: " + log());
}

StockClient::~StockClient() {
    child_.signal(SIGTERM);
    const Ended ended = child_.wait();
    if (testing::Test::HasFailure()) std::puts((ended.out + ended.err).c_str());
}

Ended StockClient::boinccmd(const std::vector<std::string>& words) const {
    Command command{{stock_program("boinccmd"), "--unix_domain"}, {}, directory_};
    command.words.insert(command.words.end(), words.begin(), words.end());
    return run(command);
}

}  // namespace holdfast::test
