#include "client/programs/demo/scratch_client.h"

#include <csignal>
#include <cstdlib>

#include "api/os/posix/error.h"
#include "client/programs/shared/local_services.h"

namespace holdfast::demo {
namespace {

constexpr std::string_view preferences =
    "<global_preferences>\n    <disk_interval>1</disk_interval>\n</global_preferences>\n";

sigset_t interruptions() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) sigaddset(&signals, number);
    return signals;
}

}  // namespace

Status rest(Seconds duration) {
    const sigset_t signals = interruptions();
    const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(duration).count();
    const timespec limit{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    const int number = ::sigtimedwait(&signals, nullptr, &limit);
    if (number <= 0) return {};
    return cli::fail_with(cli::Exit::interrupted, "interrupted");
}

ScratchClient::ScratchClient() {
    const sigset_t signals = interruptions();
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
}

Status ScratchClient::set() {
    std::error_code error;
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path(error) / "holdfast-demo-XXXXXX");
    if (error) return fail_system(error, "there is no directory for temporary files");
    if (::mkdtemp(name.data()) == nullptr) return fail_errno("cannot create {}", name);
    root_ = name;
    ::setenv("HOLDFAST_LOCK_DIR", file("locks").c_str(), 1);
    return make_directories(data_directory()).and_then([&] {
        return write_file(data_directory() / "global_prefs_override.xml", preferences);
    });
}

Status ScratchClient::clear() {
    if (root_.empty()) return {};
    const auto stopped = cli::stop_local(data_directory());
    const Path root = std::exchange(root_, {});
    if (!stopped) return fail("{}; its files are left in {}", stopped.error().message, to_utf8(root));
    std::error_code error;
    std::filesystem::remove_all(root, error);
    return error ? fail_system(error, "cannot delete " + to_utf8(root)) : Status();
}

}  // namespace holdfast::demo
