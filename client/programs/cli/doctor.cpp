// holdfast doctor: looks for what keeps a machine from computing, and says how to mend each thing.
#include <sys/statvfs.h>
#include <sys/timex.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "api/base/plural.h"
#include "api/base/text.h"
#include "api/os/clock.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/api_client.h"
#include "client/programs/shared/launch.h"
#include "client/programs/shared/terminal.h"
#include "client/programs/shared/wording.h"
#include "client/rpc/json/card_demand.h"

namespace holdfast::cli {
namespace {

namespace fs = std::filesystem;

constexpr double too_little_disk_bytes = 100e6;
constexpr double little_disk_bytes = 2e9;
constexpr Seconds largest_clock_gap{120};
constexpr Seconds longest_search{30};

enum class Verdict { ok, warning, problem };

struct Finding {
    std::string_view area;
    Verdict verdict;
    std::string text;
    std::string fix = {};
};

using Findings = std::vector<Finding>;

Result<Json> settled_status(const Client& client) {
    for (const MonoTime end = mono_now() + longest_search;; sleep_for(Seconds(0.1))) {
        auto status = client.get("status");
        if (!status || !(*status)["finding_devices"].flag() || mono_now() > end) return status;
    }
}

void check_drivers(const Json& cards, Findings& found) {
    const std::size_t before = found.size();
    for (const Json& card : cards["devices"].items()) {
        const std::string health = card["health"].text();
        const std::string label = card["label"].text();
        const std::string driver = card["driver_version"].text();
        if (const Json warning = card["speed_warning"]; !warning.is_null()) {
            found.push_back({"drivers", Verdict::warning, label + ": " + warning.text(),
                             "Projects size their work by that speed. Update the card's driver."});
        }
        if (health == "usable") {
            found.push_back(
                {"drivers", Verdict::ok, label + " is usable" + (driver.empty() ? "" : ", with driver " + driver)});
        } else if (health == "out" || health == "absent") {
            const std::string detail = card["health_detail"].text();
            found.push_back({"drivers", Verdict::problem,
                             label + (health == "out" ? " fails its test" : " is not shown by any driver") +
                                 (detail.empty() ? "" : ": " + detail),
                             "Reload the card's driver, or restart the computer. `dmesg` may say what is wrong."});
        } else {
            found.push_back({"drivers", Verdict::warning, fmt::format("{} is {}", label, health),
                             "`holdfast why` says more. It comes back by itself when it is free and passes a test."});
        }
    }
    for (const std::string& fault : fault_lines(cards)) {
        found.push_back(
            {"drivers", Verdict::problem, fault,
             "Install the vendor's driver with its CUDA or OpenCL part. After an upgrade, restart the computer."});
    }
    if (found.size() == before) {
        found.push_back({"drivers", Verdict::warning, "no card was found, so only the CPU computes",
                         "If there is one, install its driver with the CUDA or OpenCL part."});
    }
}

void check_settings(const Json& settings, Findings& found) {
    const std::size_t before = found.size();
    for (const Json& problem : settings["problems"].items()) {
        if (problem["kind"].text() == "no_effect") continue;
        const std::string line = problem["line"].is_null() ? "" : fmt::format(", line {}", problem["line"].integer());
        const bool strands_tasks = problem["message"].text().ends_with(tasks_never_start);
        found.push_back({"settings", strands_tasks ? Verdict::problem : Verdict::warning,
                         problem["path"].text() + line + ": " + problem["message"].text(),
                         "Edit the file, here or in `holdfast web`. It is read again when you save it."});
    }
    if (found.size() == before) found.push_back({"settings", Verdict::ok, "the files have no mistakes"});
}

void check_sandbox_switches(const Json& settings, Findings& found) {
    const auto check = [&found](const Json& values, const std::string& whose) {
        for (const Json& setting : values.items()) {
            if (setting["name"].text() != "sandbox" || setting["value"].flag()) continue;
            found.push_back({"sandbox", Verdict::warning, "it is switched off for " + whose,
                             "Take <sandbox> out of holdfast.xml, unless an application needs that."});
        }
    };
    const std::size_t before = found.size();
    check(settings["values"], "all projects that do not switch it on");
    if (found.size() != before) return;
    for (const Json& project : settings["projects"].items()) check(project["values"], project["name"].text());
}

void check_client(const Result<Client>& client, Findings& found) {
    const auto status = client ? settled_status(*client) : fail(client);
    const auto cards = status ? client->get("devices") : status;
    const auto settings = cards ? client->get("settings") : cards;
    if (!settings) {
        found.push_back({"client", Verdict::problem, settings.error().message,
                         "`holdfast logs` shows why it stopped, if it did. `sudo systemctl start holdfast` starts the "
                         "service. Only a running client can tell of drivers and settings."});
        return;
    }
    const Seconds gap((*status)["time"].number() - unix_seconds(wall_now()));
    found.push_back({"client", Verdict::ok,
                     fmt::format("Holdfast {} answers {}", (*status)["version"].text(), client->whereabouts())});
    check_drivers(*cards, found);
    check_settings(*settings, found);
    check_sandbox_switches(*settings, found);
    if (client->directory().empty() && std::chrono::abs(gap) > largest_clock_gap) {
        found.push_back({"clock", Verdict::warning,
                         fmt::format("its clock and this one are {} apart", describe(std::chrono::abs(gap))),
                         "Run `timedatectl set-ntp true` on both."});
    }
}

void check_permissions(const Path& directory, Findings& found) {
    const char* const stand_in = std::getenv("HOLDFAST_DEVICE_ROOT");
    const Path dev = Path(stand_in != nullptr ? stand_in : "/") / "dev";
    std::vector<std::string> closed;
    int nodes = 0;
    for (const Path& folder : {dev, dev / "dri"}) {
        std::error_code error;
        for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
            const std::string name = entry->path().filename();
            const bool of_card = name.starts_with("nvidia") || name.starts_with("renderD") || name == "kfd";
            std::error_code ignored;
            if (!of_card || entry->is_directory(ignored)) continue;
            ++nodes;
            if (::access(entry->path().c_str(), R_OK | W_OK) != 0) closed.push_back(entry->path());
        }
    }
    std::sort(closed.begin(), closed.end());
    if (closed.empty()) {
        found.push_back({"permissions", Verdict::ok,
                         nodes == 0 ? "there are no device files of cards" : "you may use every card's device file"});
    } else {
        found.push_back({"permissions", Verdict::problem, "you may not use " + join(closed, ", "),
                         "Run `sudo usermod -aG video,render $USER`, and log in again."});
    }
    std::error_code error;
    const Path password = directory / "gui_rpc_auth.cfg";
    const fs::perms mode = fs::status(password, error).permissions();
    if (!directory.empty() && !error && (mode & fs::perms::others_read) != fs::perms::none) {
        found.push_back({"permissions", Verdict::warning, "the client's password is readable by every user",
                         fmt::format("Run `chmod o-r {}`.", to_utf8(password))});
    }
}

void check_sandbox(Findings& found) {
    const int abi = landlock_abi();
    if (abi >= least_landlock_abi)
        found.push_back({"sandbox", Verdict::ok, fmt::format("the kernel offers Landlock {}", abi)});
    for (const std::string& gap : sandbox_gaps(abi)) {
        found.push_back({"sandbox", Verdict::warning, gap,
                         "Use a later kernel, or run a client for public projects as a user of its own."});
    }
}

void check_clock(Findings& found) {
    timex state{};
    const int condition = ::adjtimex(&state);
    if (condition >= 0 && condition != TIME_ERROR) {
        found.push_back({"clock", Verdict::ok, "it is synchronised"});
    } else {
        found.push_back({"clock", Verdict::warning, "nothing is known to keep it right, and deadlines depend on it",
                         "Run `timedatectl set-ntp true`, or install chrony."});
    }
}

void check_disk(const Path& directory, Findings& found) {
    struct statvfs facts{};
    if (directory.empty() || ::statvfs(directory.c_str(), &facts) != 0) return;
    const double free = static_cast<double>(facts.f_bavail) * static_cast<double>(facts.f_frsize);
    const Verdict verdict = free < too_little_disk_bytes ? Verdict::problem
                            : free < little_disk_bytes   ? Verdict::warning
                                                         : Verdict::ok;
    found.push_back({"disk", verdict, fmt::format("{} are free for {}", gibibytes(free), to_utf8(directory)),
                     verdict == Verdict::ok ? "" : "Free some space there."});
    if ((facts.f_flag & (ST_NOEXEC | ST_RDONLY)) != 0) {
        found.push_back({"disk", Verdict::problem, "it is mounted noexec or read-only, so tasks cannot run",
                         "Mount it without that option, or use another data directory."});
    }
}

std::string_view word_for(Verdict verdict) {
    return verdict == Verdict::ok ? "ok" : verdict == Verdict::warning ? "warning" : "problem";
}

void print(const Findings& found, bool json) {
    std::vector<Json> records;
    for (const Finding& finding : found) {
        records.push_back(Json::object({{"area", finding.area},
                                        {"verdict", word_for(finding.verdict)},
                                        {"text", finding.text},
                                        {"fix", http::text_or_null(finding.fix)}}));
        if (json) continue;
        const Colour colour = finding.verdict == Verdict::ok        ? Colour::none
                              : finding.verdict == Verdict::warning ? Colour::yellow
                                                                    : Colour::red;
        print_line(fmt::format("{:<9}{:<13}{}", word_for(finding.verdict), finding.area, finding.text), colour);
        if (!finding.fix.empty()) print_line(fmt::format("{:<22}{}", "", finding.fix));
    }
    if (json) print_json(Json::object({{"findings", records}}));
}

}  // namespace

Status doctor(const Invocation& invocation) {
    Findings found;
    const auto client = Client::find(invocation);
    check_client(client, found);
    if (invocation.host.empty()) {
        const Path directory = client ? client->directory() : own_directory(invocation.directory).value_or(Path());
        check_permissions(directory, found);
        check_sandbox(found);
        check_clock(found);
        check_disk(directory, found);
    }
    print(found, invocation.json);
    const auto problems = std::count_if(found.begin(), found.end(),
                                        [](const Finding& finding) { return finding.verdict == Verdict::problem; });
    return problems == 0 ? Status() : fail("found {}", counted(problems, "problem"));
}

}  // namespace holdfast::cli
