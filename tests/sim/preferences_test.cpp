// Giving way to the computer's user, as the preferences ask. The simulated clock starts on a Friday at 08:16:40.
#include <algorithm>

#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

class Courtesy : public Scenario {
protected:
    Courtesy() { preferences = {}; }

    // Two long tasks on the cards, and two on the CPUs.
    Site& begin_work(int cpu_tasks = 2) {
        Site& site =
            begin({{.tasks = 2, .duration = 3h}, {.name = "cpu", .usage = {}, .tasks = cpu_tasks, .duration = 3h}});
        run_for(1min);
        return site;
    }

    void save_settings() { client().configure(settings); }
    void use_for(Seconds time) { computer.last_input = now() + time; }

    int computing(bool on_cards) const {
        return static_cast<int>(std::count_if(computer.processes.begin(), computer.processes.end(), [&](auto& entry) {
            return entry.second.cards.empty() != on_cards && !entry.second.paused && !entry.second.resting;
        }));
    }
    std::pair<int, int> cpus_and_cards() const { return {computing(false), computing(true)}; }

    using Counts = std::pair<int, int>;
    Preferences& preferences = settings.preferences;
};

TEST_F(Courtesy, CardsAreGivenUpWhileTheComputerIsInUse) {
    use_for(-1h);
    begin_work();
    EXPECT_EQ(count_in_log("keyboard and mouse input from the desktop"), 1);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    use_for(10min);
    run_for(3s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 0));
    EXPECT_EQ(computer.processes.size(), 2U);
    EXPECT_EQ(idle_because(0), Why::user_active);
    EXPECT_THAT(why_idle(0)->detail, HasSubstr("the desktop"));
    run_for(12min + 50s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 0));
    run_for(15s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
}

TEST_F(Courtesy, NothingStartsBeforeTheFirstLookAndTheUserCanStillUpdate) {
    const Site& site = begin_work();
    stop_client();
    preferences.run_if_user_active = false;
    use_for(1h);
    start_client();
    run_for(5min);
    EXPECT_EQ(computer.stints.size(), 4U);
    EXPECT_EQ(waits_because("cpu_0"), Why::user_active);
    EXPECT_EQ(client().view().network_stopped.value().why, Why::user_active);
    const std::size_t requests = site.requests.size();
    ASSERT_TRUE(client().command(project(), ProjectCommand::update));
    run_for(10s);
    EXPECT_EQ(site.requests.size(), requests + 1);
}

TEST_F(Courtesy, WithNoSourceOfIdlenessWorkGoesOnAndTheLogSaysSo) {
    preferences.run_if_user_active = false;
    preferences.suspend_if_no_recent_input = 1;
    computer.in_container = true;
    begin_work();
    run_for(10min);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    EXPECT_EQ(count_in_log("No desktop or terminal"), 1);
    EXPECT_EQ(count_in_log("runs in a container"), 1);
}

TEST_F(Courtesy, LongSilenceCanStopWork) {
    preferences.run_gpu_if_user_active = true;
    preferences.suspend_if_no_recent_input = 20;
    use_for(0s);
    begin_work();
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    run_for(20min);
    EXPECT_EQ(waits_because("cpu_0"), Why::no_recent_input);
    use_for(0s);
    run_for(5s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
}

TEST_F(Courtesy, TheBatteryStopsWorkUnlessTheModeIsAlways) {
    begin_work();
    computer.on_battery = true;
    run_for(11s);
    EXPECT_EQ(cpus_and_cards(), Counts(0, 0));
    EXPECT_EQ(idle_because(0), Why::on_battery);
    ASSERT_TRUE(client().set_mode(ModeOf::computing, RunMode::always, 1min));
    run_for(5s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    run_for(1min);
    EXPECT_EQ(cpus_and_cards(), Counts(0, 0));
    preferences.run_on_batteries = true;
    save_settings();
    run_for(5s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
}

TEST_F(Courtesy, HoursFollowLocalTimeAndTheDayOfTheWeek) {
    computer.time_zone = 12h;  // 20:16 on Friday
    preferences.computing_hours = {21, 6};
    preferences.days = {{6, Hours{24, 0}}};
    begin_work();
    EXPECT_EQ(waits_because("cpu_0"), Why::outside_hours);  // it was fetched all the same
    EXPECT_NEAR((why_idle(0)->until.value() - now()).count(), 42 * 60 + 20, 1);
    run_for(43min);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    computer.time_zone += 3h;  // past midnight, with no notice
    run_for(16min);
    EXPECT_EQ(cpus_and_cards(), Counts(0, 0));
    EXPECT_NEAR((why_idle(0)->until.value() - now()) / 1h, 23.72, 0.01);
}

TEST_F(Courtesy, ResultsWaitForTheHoursOfTheNetwork) {
    preferences.network_hours = {8, 8.3};
    const Site& site = begin({{.tasks = 2, .duration = 5min}});
    run_for(23h);
    EXPECT_EQ(waits_because("app_0"), Why::outside_hours);
    EXPECT_EQ(client().view().network_stopped.value().why, Why::outside_hours);
    EXPECT_TRUE(finish(1h));
    EXPECT_EQ(site.valid(), 2);
}

TEST_F(Courtesy, ResultsAreReportedBeforeTheHoursOfTheNetworkEnd) {
    preferences.network_hours = {8, 9};
    settings.options.report_results_immediately = false;
    Site& site = begin({{.tasks = 2, .duration = 5min}});
    site.edit_reply = [](SchedulerReply& reply) { reply.ended = true; };  // no request for work takes them along
    run_for(10min);
    EXPECT_EQ(site.uploads.size(), 2U);
    EXPECT_EQ(site.valid(), 0);
    run_for(1h);
    EXPECT_EQ(site.valid(), 2);
}

TEST_F(Courtesy, OnlyLastingLoadPausesWorkAndAShortPauseRestartsNothing) {
    begin_work();
    const auto load_for = [&](double load, Seconds time) {
        computer.outside_load = load;
        run_for(time);
    };
    for (int spike = 0; spike < 10; ++spike) load_for(1, 15s), load_for(0, 22s);
    load_for(0.4, 2min);  // above the limit for a computer in use, and this one is not
    EXPECT_EQ(count_in_log("Pausing"), 0);
    load_for(0.9, 2min);
    EXPECT_EQ(cpus_and_cards(), Counts(0, 0));
    EXPECT_EQ(idle_because(0), Why::cpu_load);
    load_for(0, 10s), load_for(0.9, 30s);
    EXPECT_EQ(count_in_log("Pausing"), 4);
    load_for(0, 45s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    EXPECT_EQ(computer.stints.size(), 4U);

    load_for(0.9, 1min);
    computer.want(0, true);
    run_for(1s);
    EXPECT_EQ(computer.on(0), nullptr);
    EXPECT_NE(computer.on(1), nullptr);
    run_for(10min);
    EXPECT_EQ(computer.on(1), nullptr);
}

TEST_F(Courtesy, ExclusiveProgramsStopTheCardsOrEverything) {
    settings.options.exclusive_apps = {"render"};
    settings.options.exclusive_gpu_apps = {"game"};
    begin_work();
    computer.programs = {"game"};
    run_for(6s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 0));
    EXPECT_EQ(why_idle(0), (Reason{Why::exclusive_app, "game"}));
    ASSERT_TRUE(client().set_mode(ModeOf::gpus, RunMode::always, {}));
    run_for(5s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    computer.programs = {"render"};
    run_for(6s);
    EXPECT_EQ(cpus_and_cards(), Counts(0, 0));
    computer.programs.clear();
    run_for(10s);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
}

TEST_F(Courtesy, TheNumberOfCpusFollowsUse) {
    computer.cpus = 8;
    preferences.max_ncpus_pct = 25;
    preferences.niu_max_ncpus_pct = 75;
    use_for(-1h);
    begin_work(8);
    EXPECT_EQ(computing(false), 6);
    use_for(0s);
    run_for(5s);
    EXPECT_EQ(computing(false), 2);
    run_for(3min);
    EXPECT_EQ(computing(false), 6);
    EXPECT_EQ(count_in_log("Stopping cpu"), 0);
}

TEST_F(Courtesy, TheThrottleKeepsTheLoadEvenAndGivesEachTaskItsShare) {
    computer.cpus = 8;
    preferences.cpu_usage_limit = 30;
    begin_work(8);
    const Seconds before = client().view(task("cpu_3")).progress.elapsed;
    std::map<std::string, int> beats;
    for (int beat = 0; beat < 400; ++beat) {
        run_for(0.25s);
        ASSERT_THAT(computing(false), testing::AnyOf(2, 3));
        ASSERT_LE(computing(true), 1);
        for (const auto& [pid, process] : computer.processes) beats[process.task] += process.resting ? 0 : 1;
    }
    ASSERT_EQ(beats.size(), 10U);
    for (const auto& [name, count] : beats) EXPECT_NEAR(count, 120, 3) << name;
    EXPECT_NEAR((client().view(task("cpu_3")).progress.elapsed - before).count(), 30, 1);

    preferences.niu_cpu_usage_limit = 100;
    save_settings();
    run_for(0.1s);
    EXPECT_EQ(cpus_and_cards(), Counts(8, 2));
    preferences.niu_cpu_usage_limit = 10;
    save_settings();
    run_for(1s);
    stop_client();
    EXPECT_TRUE(computer.processes.empty());
}

TEST_F(Courtesy, TasksThatNoLongerFitInMemoryWaitAndAreNotLost) {
    computer.process_memory_bytes = 20e9;  // of 64
    use_for(-1h);
    const Site& site = begin({{.name = "cpu", .usage = {}, .tasks = 2, .duration = 20min}});
    run_for(1min);
    EXPECT_EQ(computing(false), 2);
    use_for(2min);
    run_for(2min);
    EXPECT_EQ(computer.processes.size(), 1U);
    EXPECT_EQ(waits_because("cpu_1"), Why::memory_in_use);
    computer.process_memory_bytes = 40e9;
    run_for(1min);
    EXPECT_TRUE(computer.processes.empty());
    EXPECT_EQ(computer.stints.size(), 3U);  // the second was tried once more, when it had the memory to itself
    EXPECT_TRUE(finish());
    EXPECT_EQ(site.valid(), 2);
}

TEST_F(Courtesy, WorkIsFetchedAgainOnceTheDiskHasRoom) {
    preferences.disk_max_used_gb = 1;
    preferences.work_buf_min_days = preferences.work_buf_additional_days = 0;
    Site& site = add_site({{.tasks = 8, .duration = 10min}});
    site.edit_reply = [](SchedulerReply& reply) {
        for (FileSpec& file : reply.files) file.bytes = file.name.ends_with("_in") ? 1e9 : 0;
    };
    start_client();
    run_for(9min);
    EXPECT_EQ(site.sent.size(), 2U);
    EXPECT_EQ(client().view(client().state().projects.at(project())).not_asking.at("NVIDIA").why, Why::disk_full);
    EXPECT_TRUE(finish(2h));
}

TEST_F(Courtesy, APersonalClientGivesWayToNoneOfThese) {
    settings.personal = true;
    use_for(1h);
    computer.on_battery = true;
    computer.outside_load = 1;
    begin_work();
    run_for(2min);
    EXPECT_EQ(cpus_and_cards(), Counts(2, 2));
    EXPECT_TRUE(computer.looks.empty());
}

TEST_F(Courtesy, OnlyWhatAPreferenceNeedsIsLookedAtAndNothingWithoutWork) {
    preferences = {.run_gpu_if_user_active = true,
                   .suspend_cpu_usage = 0,
                   .niu_suspend_cpu_usage = {},
                   .ram_max_used_busy_pct = 90};
    begin({{.tasks = 2}});
    ASSERT_TRUE(finish());
    EXPECT_NEAR(static_cast<int>(computer.looks.size()), 11, 1);
    for (const ActivityQuery& look : computer.looks) EXPECT_TRUE(look.power && !look.input && !look.load);
    preferences = {};
    save_settings();
    computer.looks.clear();
    wakes = 0;
    run_for(6h);
    EXPECT_TRUE(computer.looks.empty());
    EXPECT_LT(wakes, 100U);
}

TEST_F(Courtesy, ServersAreToldHowMuchOfTheTimeThereIs) {
    preferences.computing_hours = {9, 15};
    const Site& site = begin({{.tasks = 0}});
    for (int day = 0; day < 40; ++day) {
        run_for(12h);
        stop_client();
        run_for(12h);
        start_client();
    }
    ASSERT_TRUE(client().command(project(), ProjectCommand::update));
    run_for(1min);
    const Availability& told = site.requests.back().availability;
    EXPECT_NEAR(told.on, 0.5, 0.03);
    EXPECT_NEAR(told.active, 0.57, 0.02);  // half, and what is left of the first guess of 1
    EXPECT_EQ(told.gpu_active, told.active);
}

using Leave = Scenario;

TEST_F(Leave, WhenIdleWithMinimalWork) {
    settings.options = {.fetch_minimal_work = true, .exit_when_idle = true};
    const Site& site = begin({{.tasks = 3}});
    run_for(1min);
    EXPECT_EQ(site.sent.size(), 2U);
    EXPECT_TRUE(run_until([&] { return client().has_stopped(); }, 1h));
    EXPECT_EQ(site.valid(), 3);
}

TEST_F(Leave, AfterOneTask) {
    settings.options.exit_after_finish = true;
    begin({{.tasks = 6}});
    EXPECT_TRUE(run_until([&] { return client().has_stopped(); }, 1h));
    EXPECT_THAT(count_in_log("Finished"), testing::AnyOf(1, 2));
}

TEST_F(Leave, WithEveryTaskHandedBack) {
    settings.options = {.abort_jobs_on_exit = true};
    const Site& site = begin({{.tasks = 4}});
    wait_for_work(0);
    stop_client();
    ASSERT_EQ(site.reported.size(), 4U);
    for (const auto& [name, report] : site.reported) EXPECT_EQ(report.outcome.state, ReportState::aborted);
}

}  // namespace
}  // namespace holdfast::sim
