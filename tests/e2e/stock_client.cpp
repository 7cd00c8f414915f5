#include "tests/e2e/stock_client.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "api/os/posix/error.h"

namespace holdfast::test {
namespace {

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

Status enter_private_network() {
    const std::string user = fmt::format("{0} {0} 1", getuid());
    const std::string group = fmt::format("{0} {0} 1", getgid());
    if (unshare(CLONE_NEWNET) != 0) {
        if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return fail_errno("cannot make a network namespace");
        for (const auto& [name, text] :
             {std::pair<const char*, std::string>{"uid_map", user}, {"setgroups", "deny"}, {"gid_map", group}}) {
            const auto file = open_file(Path("/proc/self") / name, Open::write);
            if (const Status written = file ? write_all(*file, text) : fail(file); !written) return written;
        }
    }
    const Fd any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ifreq loopback{.ifr_ifrn = {"lo"}};
    loopback.ifr_flags = IFF_UP;
    if (ioctl(any.get(), SIOCSIFFLAGS, &loopback) != 0) return fail_errno("cannot bring loopback up");
    return {};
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
