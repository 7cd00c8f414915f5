// holdfast-probe: the only program of the client that loads a GPU driver, so that a driver can only harm this one.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "api/base/text.h"
#include "api/base/version.h"
#include "api/os/posix/error.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "client/adapters/supervision/linux/path_grants.h"
#include "client/programs/probe/health.h"
#include "client/programs/probe/nvml.h"
#include "client/programs/probe/watch.h"

namespace holdfast::probe {
namespace {

constexpr std::string_view usage = R"(Usage: holdfast-probe COMMAND
Holdfast's helper for GPU drivers. It prints a line for each finding.
  list cuda|nvml          the cards that the driver shows
  list opencl [LIBRARY]   the same; if there are none, whether LIBRARY can be loaded
  sandboxed cuda|opencl NODES
                          list, in a task's sandbox that hides these device files, one to a line
  test cuda|opencl CARD   make a context, allocate, write and read back; CARD is a line from list
  watch [nvml]            report Xids, and answer questions from standard input
)";

// The client kills a probe long before this. It ends one whose client has died.
constexpr unsigned orphan_limit_seconds = 600;

void report(const Output& output, const Error& error) {
    output.write({error.kind == ErrorKind::not_found ? "absent" : "fault", {{"text", error.message}}});
}

void list_nvml(const Output& output) {
    const Result<Nvml> nvml = Nvml::open();
    if (!nvml) return report(output, nvml.error());
    for (const device::DriverDevice& card : nvml->cards()) output.write(to_record(card));
}

void list(const Output& output, const ComputeApi& api, const std::string& library) {
    for (const device::DriverDevice& card : api.cards()) output.write(to_record(card));
    if (!api.cards().empty() || library.empty()) return;
    // The loader passes in silence over a driver that it cannot load.
    if (const Result<Library> loaded = Library::open(library); !loaded) report(output, Error{loaded.error().message});
}

void test(const Output& output, ComputeApi& api, const std::string& card) {
    const device::DriverDevice wanted = to_driver_device(device::Record::parse(card));
    for (std::size_t i = 0; i < api.cards().size(); ++i) {
        if (same_card(api.cards()[i], wanted)) return output.write(test_card(api, i));
    }
}

// As far as the cards go, these are a task's rules.
Status deny_nodes(const std::string& nodes, const Path& home) {
    Sandbox sandbox;
    for (const std::string_view node : split(nodes, '\n')) sandbox.hidden.emplace_back(node);
    std::vector<Grant> rules = find_grants(sandbox).rules;
    rules.insert(rules.end(), {{"/proc", Right::write}, {home.parent_path(), Right::write}});
    for (const char* const name : {"HOME", "XDG_CACHE_HOME", "TMPDIR"}) setenv(name, home.c_str(), 1);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up new privileges");
    return make_ruleset(rules, landlock_abi()).and_then(&Ruleset::enforce);
}

// The folder is in place of a project's. It lies where it can still be removed from inside.
void list_sandboxed(const Output& output, const std::string& driver, const std::string& nodes) {
    std::string folder = "/dev/shm/holdfast-probe-XXXXXX";
    const bool made = mkdtemp(folder.data()) != nullptr;
    if (const Status entered = deny_nodes(nodes, folder); !entered) {
        report(output, Error{entered.error().message});
    } else if (const auto api = driver == "cuda" ? open_cuda() : open_opencl(); !api) {
        report(output, api.error());
    } else {
        list(output, **api, "");
    }
    std::error_code ignored;
    if (made) std::filesystem::remove_all(folder, ignored);
}

int run(std::vector<std::string> words) {
    const std::size_t given = words.size();
    words.resize(3);
    const auto& [command, driver, detail] = std::tie(words[0], words[1], words[2]);
    if (command == "--version" || command == "--help") {
        fmt::print("{}", command == "--help" ? std::string(usage) : fmt::format("holdfast-probe {}\n", version()));
        return 0;
    }
    const bool computes = driver == "cuda" || driver == "opencl";
    const bool understood = (command == "list" && (computes || driver == "nvml") && given <= 3) ||
                            ((command == "test" || command == "sandboxed") && computes && given == 3) ||
                            (command == "watch" && (given == 1 || (given == 2 && driver == "nvml")));
    if (!understood) {
        fmt::print(stderr, "{}", usage);
        return 2;
    }

    const rlimit no_core{0, 0};  // a driver that crashes does so at every look
    setrlimit(RLIMIT_CORE, &no_core);
    const Output output;
    if (command == "watch") watch(output, driver == "nvml");
    alarm(orphan_limit_seconds);
    if (driver == "nvml") {
        list_nvml(output);
    } else if (command == "sandboxed") {
        list_sandboxed(output, driver, detail);
    } else if (const auto api = driver == "cuda" ? open_cuda() : open_opencl(); !api) {
        report(output, api.error());
    } else if (command == "list") {
        list(output, **api, detail);
    } else {
        test(output, **api, detail);
    }
    Output::leave(0);
}

}  // namespace
}  // namespace holdfast::probe

int main(int argc, char** argv) try {
    return holdfast::probe::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-probe: %s\n", error.what());
    return 1;
}
