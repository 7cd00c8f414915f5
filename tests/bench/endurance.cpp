// `./dev endurance`: two real clients with short tasks on fake cards, under random faults, for an hour.
// One is killed now and then. The other never is, so that what it leaks adds up.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <random>
#include <thread>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "tests/bench/process_costs.h"
#include "tests/e2e/test_client.h"
#include "tests/fake_driver/fake_gpus.h"

namespace holdfast::test {
namespace {

using namespace std::chrono_literals;

constexpr int steps = 20;
constexpr int rounds = 6;
constexpr int plenty = 1'000'000;

// Its lists of the latest 2,000 messages, runs and reports fill up during the hour, and take about half of this.
constexpr double most_growth_bytes = 3e6;

class Host {
public:
    Host(std::string name, bool mortal, std::uint64_t seed) : name_(std::move(name)), mortal_(mortal), dice_(seed) {
        const std::string pace = fmt::format("--steps {} --step-ms 250 --checkpoint-every 2", steps);
        project_.add({.command_line = pace + " --card init_data", .tasks = plenty, .most_held = 12});
        // No wrapper: one whose worker is killed reports an error of its own, which is final on a CPU.
        project_.add({.app = "plain", .command_line = pace, .tasks = plenty, .resource = "CPU", .most_held = 6});
        project_.edit_replies([this](const std::string&, std::string& reply) {
            if (cut_replies_ <= 0) return;
            --cut_replies_;
            reply.resize(reply.size() / 2);
        });
        client_.set_options("<ncpus>1</ncpus>");
        client_.set_own_options("<stall_timeout>20</stall_timeout>");
        client_.attach(project_);
    }

    void suffer() {
        mend();
        const int card = below(2);
        const std::vector<AppEvent> starts = client_.events("start");
        const std::vector<int> family = descendants_of(client_.pid());
        const bool is_ours = !starts.empty() && std::count(family.begin(), family.end(), starts.back().pid) > 0;
        ++faults_;
        switch (below(12)) {
            case 0: return gpus_.reset(card);
            case 1: return gpus_.set(HostFault::down);
            case 2: return gpus_.set(card, CardFault::broken);
            case 3: return gpus_.set(card, CardFault::gone);
            case 4: return gpus_.raise_xid(card, 8);
            case 5: return is_ours ? gpus_.hang(starts.back().pid) : void();
            case 6: return is_ours ? (void)kill(starts.back().pid, SIGKILL) : void();
            case 7: return family.empty() ? void() : (void)kill(family[below(family.size())], SIGKILL);
            case 8: cut_replies_ = 2; return;
            case 9: client_.cli({"pause", "--for", "3s"}); return;
            case 10: return client_.set_options(fmt::format("<ncpus>{}</ncpus>", 1 + card));
            default:
                if (!mortal_) return (void)client_.cli({"status"});
                client_.stop(card == 0 ? SIGKILL : SIGTERM);
                client_.start();
        }
    }

    void mend() {
        gpus_.set(HostFault::down, false);
        for (const int card : {0, 1}) {
            gpus_.set(card, CardFault::broken, false);
            gpus_.set(card, CardFault::gone, false);
        }
        if (cut_replies_.exchange(0) < 2) client_.cli({"update", project_.url()});
    }

    void wind_down() { project_.make_more(0); }

    // With no task left, so that every round is measured in the same state.
    void measure(int round) {
        for (int tries = 0; tries < 200 && !project_.all_reported(); ++tries) {
            client_.cli({"update", project_.url()});
            std::this_thread::sleep_for(3s);
        }
        demand(project_.all_reported(), "some tasks were never reported");
        const bool alone = eventually([&] { return descendants_of(client_.pid()).empty(); });
        std::this_thread::sleep_for(3s);
        const ProcessCosts costs = costs_of(client_.pid());
        fmt::print("{}, round {}: {} faults, {} tasks reported, {:.2f} MB private, {} descriptors, {} processes left\n",
                   name_, round, faults_, project_.reports().size(), costs.private_bytes / 1e6, costs.descriptors,
                   descendants_of(client_.pid()).size());
        std::fflush(stdout);
        if (round == 1) first_ = costs;
        demand(alone, "processes are left");
        // A connection to the project may be kept open or not.
        demand(costs.descriptors <= first_.descriptors + 3, "descriptors leak");
        demand(costs.private_bytes <= first_.private_bytes + most_growth_bytes, "memory leaks");
        if (round == rounds) return;
        project_.make_more(plenty);
        client_.cli({"update", project_.url()});
    }

    bool conclude() {
        int valid = 0;
        for (const auto& [task, report] : project_.reports()) {
            const bool right = report.succeeded() && report.output == fmt::format("input\n{}\n", steps);
            valid += right ? 1 : 0;
            demand(right, task + " has no right result: " + report.stderr_text);
        }
        demand(client_.stop(SIGTERM) == 0, "it did not stop in good order");
        for (const auto& entry : std::filesystem::recursive_directory_iterator(client_.directory() / "slots"))
            demand(entry.is_directory(), entry.path().native() + " was left");
        for (const AppEvent& start : client_.events("start")) {
            const std::string where = read_file(fmt::format("/proc/{}/environ", start.pid)).value_or("");
            demand(!contains(where, client_.directory().parent_path().native()), "a task outlived its client");
        }
        fmt::print("{}: {} of {} tasks right, in {} starts\n", name_, valid, project_.reports().size(),
                   client_.events("start").size());
        if (!sound_) spit("endurance-" + name_ + ".log", client_.log());
        return sound_;
    }

private:
    int below(std::size_t count) { return static_cast<int>(dice_() % count); }

    void demand(bool holds, const std::string& otherwise) {
        if (!holds) fmt::print("{}: FAILED: {}\n", name_, otherwise);
        sound_ &= holds;
    }

    std::string name_;
    bool mortal_;
    std::mt19937_64 dice_;
    std::atomic<int> cut_replies_ = 0;
    FakeGpus gpus_;
    TestProject project_;
    TestClient client_{gpus_.environment()};
    int faults_ = 0;
    ProcessCosts first_;
    bool sound_ = true;
};

int endure(Seconds time) {
    const std::uint64_t seed = std::random_device()();
    fmt::print("Seed {}\n", seed);
    Host steady("steady", false, seed);
    Host killed("killed", true, seed + 1);
    const MonoTime start = mono_now();
    for (int round = 1; round <= rounds; ++round) {
        while (mono_now() < start + time * round / rounds) {
            for (Host* host : {&steady, &killed}) host->suffer();
            std::this_thread::sleep_for(3s);
            for (Host* host : {&steady, &killed}) host->mend();
            std::this_thread::sleep_for(7s);
        }
        for (Host* host : {&steady, &killed}) host->wind_down();
        for (Host* host : {&steady, &killed}) host->measure(round);
    }
    const bool first = steady.conclude();
    return killed.conclude() && first ? 0 : 1;
}

}  // namespace
}  // namespace holdfast::test

int main(int count, char** arguments) {
    const auto minutes = count > 1 ? holdfast::parse_integer(arguments[1]) : 60;
    if (minutes > 0 && count <= 2) return holdfast::test::endure(std::chrono::minutes(*minutes));
    std::fputs("Usage: endurance [MINUTES]\n", stderr);
    return 2;
}
