// Every task on a card that suits it, and every card at work or with a reason.
#include "tests/sim/scenario.h"

namespace holdfast::sim {
namespace {

using Placement = Scenario;

TEST_F(Placement, EightCardsEachGetOneTask) {
    for (int index = 2; index < 8; ++index) computer.gpus.push_back(gpu(index));
    begin({{.tasks = 20}});
    run_for(20s);
    for (int index = 0; index < 8; ++index) EXPECT_EQ(computing_on(index), 1) << index;
    EXPECT_EQ(waits_because("app_19"), Why::queued);
}

TEST_F(Placement, AfterAPauseEachTaskReturnsToItsOwnCard) {
    computer.gpus.push_back(gpu(2));
    begin({{.tasks = 6}});
    const std::string name = wait_for_work(2).task;
    ASSERT_TRUE(client().set_mode(ModeOf::gpus, RunMode::never, 1h));
    run_for(1min);
    EXPECT_EQ(idle_because(2), Why::gpus_suspended);
    ASSERT_TRUE(client().command(task(stints_of("app_0")[0].task).id, TaskCommand::suspend));
    run_for(59min + 5s);
    EXPECT_EQ(computer.on(2)->task, name);

    stop_client();
    start_client();
    run_for(5s);
    EXPECT_EQ(computer.on(2)->task, name);
}

TEST_F(Placement, FromADeadCardATaskMovesToItsTwinAfterThirtySeconds) {
    settings.options.use_all_gpus = true;
    computer.gpus.insert(computer.gpus.begin() + 1, gpu(5, "A4000", 24, 8, 0.9e13));
    const Site& site = begin({{.tasks = 1}});
    wait_for_work(0);
    computer.gpus[0].broken = true;
    run_for(29s);
    EXPECT_EQ(computer.stints.size(), 1U);
    EXPECT_EQ(idle_because(2), Why::waiting_for_own_card);
    run_for(4s);
    EXPECT_EQ(computing_on(2), 1);
    ASSERT_TRUE(finish());
    EXPECT_THAT(site.reported.at("app_0").outcome.stderr_text, HasSubstr("moved here from NVIDIA 0"));
}

TEST_F(Placement, ATaskMovesToAnotherModelOnlyWhenItsCardIsGone) {
    settings.options.use_all_gpus = true;
    computer.gpus[1] = gpu(1, "T4", 16, 7, 5e12);
    begin({{.tasks = 1}});
    wait_for_work(0);
    computer.gpus[0].listed = false;
    run_for(4min);
    EXPECT_EQ(stints_on(1), 0);
    run_for(2min);
    EXPECT_EQ(stints_on(1), 1);
}

TEST_F(Placement, OrWhenTheDeadlineRequiresIt) {
    settings.options.use_all_gpus = true;
    computer.gpus[1] = gpu(1, "T4", 16, 7, 5e12);
    const Site& site = begin({{.tasks = 1, .deadline = 10h}});
    wait_for_work(0);
    ASSERT_TRUE(client().set_device_mode("GPU-0", DeviceMode::paused, {}));
    run_for(8h);
    EXPECT_EQ(stints_on(1), 0);
    ASSERT_TRUE(finish(110min));
    EXPECT_EQ(site.valid(), 1);
}

TEST_F(Placement, AnApplicationThatExportsItsNumberIsRestartedWithTheHostsNumbers) {
    const Site& site = begin({{.tasks = 6, .pick = Pick::exports_its_number}});
    run_for(15s);
    EXPECT_EQ(computing_on(0), 1);
    EXPECT_EQ(computing_on(1), 1);
    stop_client();
    start_client();
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 6);
    EXPECT_EQ(count_in_log("was found running on NVIDIA 0"), 1) << "it is remembered";
}

TEST_F(Placement, OneThatDiesOnABrokenFirstCardIsTriedWithTheHostsNumbers) {
    computer.gpus[0].broken = true;
    const Site& site = begin({{.pick = Pick::exports_its_number}});
    ASSERT_TRUE(finish(10min));
    EXPECT_EQ(site.valid(), 4);
    EXPECT_EQ(computer.stints.size(), 5U);
}

TEST_F(Placement, OneThatDiesOnAnOldFirstCardGetsNoGoodCardBarred) {
    computer.gpus[0] = gpu(0, "old", 8, 5);
    const Site& site = begin({{.needs_capability = 8, .pick = Pick::exports_its_number}});
    ASSERT_TRUE(finish(10min));
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Placement, AFailedTrialOfTheHostsNumbersLeavesTheMaskInPlace) {
    computer.gpus[0].broken = true;
    const Site& site = begin({{.tasks = 1, .crashes_at = 0.01}});
    ASSERT_TRUE(finish(10min));
    EXPECT_EQ(site.reported.at("app_0").outcome.exit_status, 193);
    EXPECT_FALSE(client().state().versions.begin()->second.host_numbering);
}

TEST_F(Placement, TwoTasksThatRunOutOfMemoryTogetherDoSoOnce) {
    computer.gpus.pop_back();
    const Site& site = add_site({{.usage = cards(0.5), .tasks = 2}});
    start_client();

    ASSERT_TRUE(run_until([&] { return computer.processes.size() == 2; }));
    ASSERT_TRUE(client().set_mode(ModeOf::gpus, RunMode::never, 10s));
    run_for(5s);
    internet.site_at(site.url).apps[0].card_memory_bytes = 20e9;
    ASSERT_TRUE(finish());
    EXPECT_EQ(count_in_log("out of memory"), 1);
}

TEST_F(Placement, AnApplicationThatCannotBeSteeredKeepsToTheCardThatItUses) {
    const Site& site = begin({{.pick = Pick::always_the_first}});
    run_for(30s);
    EXPECT_EQ(computing_on(0), 1);
    EXPECT_THAT(describe(why_idle(1).value(), now()), HasSubstr("whichever card it is given"));
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 4);
}

TEST_F(Placement, NumbersAndSettingsStayWithTheCardWhenTheDriversOrderChanges) {
    settings.options.ignored_devices = {"NVIDIA 1"};
    begin({{}});
    run_for(5s);
    stop_client();
    std::swap(computer.gpus[0], computer.gpus[1]);
    start_client();
    ASSERT_TRUE(finish());
    EXPECT_EQ(client().state().devices.at("GPU-1").number, 1);
    EXPECT_EQ(stints_on(0), 0);
    EXPECT_EQ(idle_because(0), Why::card_ignored);
    EXPECT_EQ(count_in_log("keeps its number"), 2);
}

TEST_F(Placement, ANumberThatComesToMeanAnotherCardIsAnnounced) {
    begin({{}});
    run_for(5s);
    stop_client();
    computer.gpus[1].card.id = computer.gpus[1].card.uuid = "GPU-new";
    start_client();
    ASSERT_TRUE(finish());
    EXPECT_EQ(device(1).number, 1);
    EXPECT_EQ(client().state().devices.size(), 2U);
    EXPECT_EQ(count_in_log("Settings that name the number 1 now mean the new card"), 1);
}

TEST_F(Placement, AWeakerCardSaysWhyItIsLeftOutAndWorksOnceAllowed) {
    computer.gpus[1] = gpu(1, "T4", 16, 7, 5e12);
    const Site& site = begin({{.tasks = 8}});
    run_for(20s);
    EXPECT_EQ(idle_because(1), Why::card_weaker);
    EXPECT_THAT(std::string(remedy(Why::card_weaker)), HasSubstr("use_all_gpus"));
    EXPECT_EQ(site.requests.back().cards.at(0).count, 1);
    settings.options.use_all_gpus = true;
    client().configure(settings);
    run_for(2s);
    EXPECT_EQ(computing_on(1), 1);
}

TEST_F(Placement, AWeakerCardIsTheBestWhileTheBetterOneIsIgnoredOrGone) {
    computer.gpus[1] = gpu(1, "T4", 16, 7, 5e12);
    begin({{.tasks = 20}});
    run_for(20s);
    ASSERT_EQ(idle_because(1), Why::card_weaker);
    settings.options.ignored_devices = {computer.gpus[0].card.id};
    client().configure(settings);
    EXPECT_EQ(client().view().card_groups.at(0).best.name, "T4");
    settings.options.ignored_devices.clear();
    client().configure(settings);
    EXPECT_EQ(client().view().card_groups.at(0).best.name, "A5000");

    computer.gpus[0].listed = false;
    computer.announce_change();
    EXPECT_TRUE(run_until([&] { return computing_on(1) == 1; }, 1min));
}

TEST_F(Placement, AWrongArchitectureBarsThatVersionFromThatCardOnly) {
    settings.options.use_all_gpus = true;
    computer.gpus[1] = gpu(1, "T4", 16, 7, 5e12);
    const Site& site = begin({{.name = "new", .needs_capability = 8}, {.name = "old"}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 8);
    int tries = 0;
    for (const auto& [pid, stint] : computer.stints)
        tries += stint.task.starts_with("new") && stint.cards[0] == "GPU-1" ? 1 : 0;
    EXPECT_EQ(tries, 1);
    EXPECT_GT(stints_on(1), 1);
}

TEST_F(Placement, WithNoCardThatSuitsTheHostSaysSoAsksSparinglyAndGivesTheTasksBackAtTheirDeadline) {
    const Site& site = begin({{.tasks = 100'000, .duration = 1h, .deadline = 48h, .needs_capability = 9}});
    run_for(1min);
    EXPECT_THAT(describe(why_idle(0).value(), now()), HasSubstr("no kernel image"));
    const std::size_t first_batch = site.sent.size();
    run_for(47h);
    EXPECT_GT(site.sent.size(), first_batch) << "it may have other work";
    EXPECT_LT(site.sent.size(), first_batch + 12);
    EXPECT_TRUE(site.reported.empty());
    run_for(2h);
    EXPECT_THAT(site.reported.at("app_5").outcome.message, HasSubstr("no kernel image"));
}

TEST_F(Placement, ANewDriverLiftsABar) {
    computer.gpus.pop_back();
    Site& site = begin({{.tasks = 1, .needs_capability = 9}});
    run_for(1min);
    site.apps[0].needs_capability = 0;
    computer.gpus[0].card.driver_version = "590";
    computer.announce_change();
    ASSERT_TRUE(finish(5min));
    EXPECT_EQ(site.valid(), 1);
}

TEST_F(Placement, ASlowCardDoesNotTakeWhatOnlyTheFastOneCanFinishInTime) {
    settings.options.use_all_gpus = true;
    computer.gpus[1] = gpu(1, "small", 24, 8, 1e12);
    const Site& site = begin({{.tasks = 3, .duration = 1h, .deadline = 5h}});
    run_for(1min);
    EXPECT_EQ(idle_because(1), Why::card_too_slow);
    ASSERT_TRUE(finish(4h));
    EXPECT_EQ(site.valid(), 3);
}

TEST_F(Placement, ATaskNeverStartsWhereItsDeclaredMemoryCannotFit) {
    settings.options.use_all_gpus = true;
    computer.gpus[1] = gpu(1, "small", 6);
    begin({{.usage = cards(0.25, 10e9), .tasks = 6}});
    run_for(20s);
    EXPECT_EQ(computing_on(0), 2);
    EXPECT_EQ(idle_because(1), Why::card_too_small);
    EXPECT_EQ(waits_because("app_5"), Why::card_memory_in_use);
}

TEST_F(Placement, RunningOutOfMemoryWhileSharingMeansSharingLess) {
    computer.tells_memory = false;
    computer.gpus.pop_back();
    const Site& site = begin({{.usage = cards(0.25), .tasks = 10, .card_memory_bytes = 10e9}});
    ASSERT_TRUE(finish());
    EXPECT_EQ(site.valid(), 10);
    EXPECT_LE(computer.stints.size(), 13U);
}

TEST_F(Placement, ATaskForTwoCardsGetsBothAtOnceAndIsNotStarved) {
    const Site& site = add_site({{.name = "single", .tasks = 1000, .duration = 70s}});
    start_client();
    run_for(30s);
    computer.kill_from_outside(*computer.on(1));  // so that the two cards never come free together
    Site& other = add_site({{.name = "double", .usage = cards(2), .tasks = 1}}, "http://other.test/");
    settings.preferences.work_buf_min_days = 2;
    client().configure(settings);
    ASSERT_TRUE(client().attach(other.url, "key", ""));
    ASSERT_TRUE(run_until([&] { return other.valid() == 1; }, 10min));
    EXPECT_EQ(stints_of("double_0").at(0).cards.size(), 2U);
    EXPECT_LT(site.valid(), 20);
}

TEST_F(Placement, ATaskOnTwoModelsMovesOnWhenOneOfItsCardsHasGone) {
    settings.options.use_all_gpus = true;
    computer.gpus = {gpu(0, "fast", 24, 8, 2e13), gpu(1), gpu(2)};
    const Site& site = begin({{.usage = cards(2), .tasks = 1}});
    wait_for_work(1);
    computer.gpus[1].listed = false;
    ASSERT_TRUE(finish(5min));
    EXPECT_EQ(site.valid(), 1);
}

TEST_F(Placement, ATaskForMoreCardsThanThereAreSaysSo) {
    begin({{.usage = cards(3), .tasks = 1}});
    run_for(1min);
    EXPECT_EQ(waits_because("app_0"), Why::too_few_cards);
    EXPECT_TRUE(finish(241h)) << "it is given back at its deadline";
}

TEST_F(Placement, FractionsAddUpWithoutDrift) {
    for (const auto& [share, each] :
         {std::pair{0.33, 3}, {0.333333, 3}, {0.166667, 6}, {0.1, 10}, {0.34, 2}, {0.142857, 7}}) {
        World world;
        world.add_site({{.usage = cards(share), .tasks = 200}});
        world.start_client();
        world.run_for(350s);
        EXPECT_EQ(world.client().view(world.device(0)).tasks.size(), each) << share;
        EXPECT_EQ(world.client().view(world.device(1)).tasks.size(), each) << share;
    }
}

TEST_F(Placement, WorkIsFetchedForAFreeFractionEvenWithAFullBuffer) {
    computer.gpus.pop_back();
    Site& site = begin({{.usage = cards(0.5), .tasks = 1, .duration = 100h}});
    run_for(1min);
    site.apps[0].tasks = 50;
    run_for(20min);
    EXPECT_EQ(computing_on(0), 2);
    EXPECT_EQ(site.sent.size(), 2U);
}

TEST_F(Placement, EachCardCanHaveItsOwnShareAndLimit) {
    computer.gpus.push_back(gpu(2));
    settings.own.devices = {{.id = "GPU-0", .gpu_usage = 0.25}, {.id = "0000:02:00.0", .max_tasks = 1}};
    begin({{.usage = cards(0.5), .tasks = 20}});
    run_for(30s);
    EXPECT_EQ(computing_on(0), 4);
    EXPECT_EQ(computing_on(1), 1);
    EXPECT_EQ(computing_on(2), 2);
}

TEST_F(Placement, ATaskTiedToOneCardRunsThereAndHoldsUpNoOther) {
    Site& site = add_site({{.tasks = 6}});
    site.edit_reply = [](SchedulerReply& reply) {
        for (std::size_t i = 0; i < 3 && i < reply.tasks.size(); ++i) reply.tasks[i].spec.only_device = "GPU-1";
    };
    start_client();
    ASSERT_TRUE(finish(330s));
    for (const char* name : {"app_0", "app_1", "app_2"}) EXPECT_EQ(stints_of(name).at(0).cards[0], "GPU-1");
}

TEST_F(Placement, CardsStayFedWhileTheCpusAreFull) {
    begin({{.name = "cpu", .usage = {}, .tasks = 10}, {.tasks = 10}});
    run_for(30s);
    EXPECT_EQ(computer.processes.size(), 4U);
    EXPECT_EQ(waits_because("cpu_9"), Why::cpus_busy);
}

TEST_F(Placement, ExclusionsAndLimitsHoldAndDoNotOverfillTheQueue) {
    settings.options.exclusions = {{.project_url = "https://project.test", .device = "1", .app = "app"}};
    settings.app_configs["project.test"].apps = {{.name = "cpu", .max_concurrent = 1}};
    const Site& site = begin({{.tasks = 9999, .duration = 1h, .checkpoint_every = 10min},
                              {.name = "cpu", .usage = {}, .tasks = 9999, .duration = 1h, .checkpoint_every = 10min}});
    run_for(48h);
    EXPECT_EQ(stints_on(1), 0);
    EXPECT_EQ(idle_because(1), Why::version_excluded);
    EXPECT_GE(site.valid(), 2 * 46);
    EXPECT_LE(site.valid(), 2 * 48);
    EXPECT_LE(client().state().tasks.size(), 2 * 24U);
}

}  // namespace
}  // namespace holdfast::sim
