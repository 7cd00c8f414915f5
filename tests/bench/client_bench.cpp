// `./dev bench client`: what the client costs its host, beside the stock client.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "client/formats/protocol/crypto.h"
#include "tests/bench/client_subject.h"
#include "tests/e2e/stock_client.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/must.h"
#include "tests/support/zeros_server.h"

namespace holdfast::test {
namespace {

using namespace std::chrono_literals;
using Figures = std::vector<std::pair<std::string, double>>;

constexpr Seconds window = 20s;
constexpr int most_in_a_reply = 50'000;

std::vector<FakeCard> cards(int count) {
    std::vector<FakeCard> all(count);
    for (int slot = 0; slot < count; ++slot) all[slot].slot = slot;
    return all;
}

template <class Action>
double milliseconds_for(const Action& action) {
    const MonoTime start = mono_now();
    action();
    return (mono_now() - start) / 1ms;
}

double median_time(const Subject& subject, const std::string& request) {
    std::vector<double> times(5);
    for (double& time : times) time = milliseconds_for([&] { subject.ask(request); });
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

Figures idle(const Path& program) {
    const FakeGpus gpus;
    const TestProject project;
    Subject subject(program, gpus.environment());
    subject.start({"--attach_project", project.url(), "key"});
    if (!eventually([&] { return !project.scheduler_requests().empty(); })) return {};
    std::this_thread::sleep_for(10s);
    const ProcessCosts before = subject.costs();
    std::this_thread::sleep_for(window);
    return {{"wake-ups a second", (subject.costs().wakeups - before.wakeups) / window.count()}};
}

// Tasks of five seconds, one on each card.
Figures queue(const Path& program, int tasks, int devices) {
    const FakeGpus gpus(cards(devices));
    TestProject project;
    // The stock client sees the fake cards only through OpenCL.
    project.add({.command_line = "--card opencl --steps 10 --step-ms 500 --checkpoint-every 5",
                 .tasks = std::min(tasks, most_in_a_reply),
                 .plan_class = "opencl_nvidia"});
    std::atomic<MonoTime> sent;
    project.edit_replies([&](const std::string&, const std::string& reply) {
        if (contains(reply, "<workunit>")) sent = mono_now();
    });
    Subject subject(program, gpus.environment());
    subject.start({"--attach_project", project.url(), "key"});
    if (!subject.home.eventually_has(1, "start")) return {};
    Figures figures{{"reply to first start, s", (subject.home.events("start")[0].time - sent.load()).count()}};
    if (tasks > most_in_a_reply) {
        const MonoTime first = sent;
        const Path preferences = subject.home.directory() / "global_prefs_override.xml";
        const std::string usual = read_file(preferences).value_or("<global_preferences/>");
        project.make_more(tasks - most_in_a_reply);
        subject.home.set_own_options("<max_queued_tasks>0</max_queued_tasks>");
        spit(preferences,
             "<global_preferences><work_buf_min_days>10</work_buf_min_days><suspend_cpu_usage>0</suspend_cpu_usage>"
             "<run_gpu_if_user_active>1</run_gpu_if_user_active></global_preferences>");
        while (sent.load() == first && mono_now() < first + 3min) std::this_thread::sleep_for(100ms);
        if (sent.load() == first) return {};
        spit(preferences, usual);
    }

    std::this_thread::sleep_for(5s + tasks * 50us + devices * 200ms);
    const std::size_t ended_before = subject.home.events("done").size();
    const ProcessCosts before = subject.costs();
    std::this_thread::sleep_for(window);
    const ProcessCosts after = subject.costs();
    const auto ended = static_cast<double>(subject.home.events("done").size() - ended_before);
    figures.emplace_back("CPU, % of a core", 100 * (after.cpu - before.cpu) / window);
    figures.emplace_back("CPU for each task, ms", (after.cpu - before.cpu) / 1ms / ended);
    figures.emplace_back("written, kB/s", (after.written_bytes - before.written_bytes) / 1e3 / window.count());
    figures.emplace_back("memory, MB", after.proportional_bytes / 1e6);
    figures.emplace_back("get_results, ms", median_time(subject, "<get_results/>"));
    figures.emplace_back("get_state, ms", median_time(subject, "<get_state/>"));
    subject.stop();
    figures.emplace_back("restart, s", milliseconds_for([&] { subject.start(); }) / 1e3);
    return figures;
}

// RPCs follow one another from before the download until the task starts.
Figures verifying(const Path& program) {
    constexpr std::string_view md5_of_zeros = "a981130cf2b7e09f4686dc273cf7187e";
    const ZerosServer zeros(2048);
    const FakeGpus gpus;
    TestProject project;
    project.add({.app = "large", .command_line = "--alone --trouble silent", .resource = "CPU"});
    project.edit_replies([&](const std::string&, std::string& reply) {
        const auto replace = [&](const std::string& old, const std::string& text) {
            if (const std::size_t at = reply.find(old); at != std::string::npos) reply.replace(at, old.size(), text);
        };
        replace(project.url() + "download/large_in", zeros.url());
        replace(md5_hex("input\n") + "</md5_cksum>\n<nbytes>6",
                fmt::format("{}</md5_cksum>\n<nbytes>2147483648", md5_of_zeros));
        replace("<rsc_disk_bound>1e9", "<rsc_disk_bound>3e9");
    });
    Subject subject(program, gpus.environment());
    subject.start({"--attach_project", project.url(), "key"});
    double longest = 0;
    const bool started = eventually([&] {
        longest = std::max(longest, milliseconds_for([&] { subject.ask("<get_cc_status/>"); }));
        return !subject.home.events("start").empty();
    });
    return started ? Figures{{"slowest RPC, ms", longest}} : Figures();
}

struct Case {
    std::string name;
    std::string title;
    std::function<Figures(const Path&)> measure;
    bool beside_stock;
};

bool run_case(const Case& one, const Path& stock) {
    const Figures ours = one.measure(program("holdfastd"));
    const Figures theirs = one.beside_stock && !stock.empty() ? one.measure(stock) : Figures();
    fmt::print("{:<40}{:>10}{:>10}\n", one.title, "Holdfast", "stock");
    for (std::size_t row = 0; row < ours.size(); ++row)
        fmt::print("  {:<38}{:>10.4g}{:>10}\n", ours[row].first, ours[row].second,
                   row < theirs.size() ? fmt::format("{:.4g}", theirs[row].second) : "-");
    if (ours.empty()) fmt::print("  Holdfast did not get there\n");
    std::fflush(stdout);
    return !ours.empty();
}

int run_all(const std::vector<std::string>& words) {
    const Case cases[] = {
        {"idle", "Attached, with no work", idle, true},
        {"queue", "10,000 tasks, 2 cards", [](const Path& client) { return queue(client, 10'000, 2); }, true},
        {"long", "100,000 tasks, 2 cards", [](const Path& client) { return queue(client, 100'000, 2); }, false},
        {"wide", "10,000 tasks, 64 cards", [](const Path& client) { return queue(client, 10'000, 64); }, false},
        {"verify", "Downloading and verifying 2 GiB", verifying, true}};
    const auto is_case = [&](const std::string& word) {
        return std::any_of(std::begin(cases), std::end(cases), [&](const Case& one) { return one.name == word; });
    };
    Path stock = stock_program("boinc");
    if (!exists(stock)) stock.clear();
    for (const std::string& word : words) {
        if (word.starts_with("--stock=")) stock = word.substr(word.find('=') + 1);
        if (word.starts_with("--stock=") || is_case(word)) continue;
        std::fputs("Usage: bench-client [--stock=PATH] [idle] [queue] [long] [wide] [verify]\n", stderr);
        return 2;
    }
    must(enter_private_network());
    bool whole = true;
    for (const Case& one : cases) {
        if (std::none_of(words.begin(), words.end(), is_case) || std::count(words.begin(), words.end(), one.name) > 0)
            whole &= run_case(one, stock);
    }
    return whole ? 0 : 1;
}

}  // namespace
}  // namespace holdfast::test

int main(int count, char** arguments) {
    try {
        return holdfast::test::run_all({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "bench-client: %s\n", error.what());
        return 1;
    }
}
