// Which cards holdfast run takes, and from whom.
#include <csignal>

#include "tests/client/adapters/supervision/task_host.h"
#include "tests/client/programs/run/run_fixture.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;

constexpr const char* show_mask = " -- printenv CUDA_VISIBLE_DEVICES";

TEST_F(Runs, EachGetsACardOfItsOwnAndTheThirdWaits) {
    const auto first = start(std::string(cuda_app) + "--wait-for one");
    const std::string first_card = wait_for_event("start").card;
    const auto second = start(std::string(cuda_app) + "--wait-for two");
    const std::string second_card = wait_for_event("start", 2).card;
    EXPECT_NE(first_card, second_card);

    const auto third = start(cuda_app);
    wait_for_text(*third, "which another run or job is using");
    EXPECT_EQ(events("start").size(), 2U);
    spit(machine / "two", "");
    EXPECT_EQ(third->wait().status, 0);
    EXPECT_EQ(events("start").at(2).card, second_card);
    EXPECT_EQ(second->wait().err, "");
    spit(machine / "one", "");
    EXPECT_EQ(first->wait().status, 0);
}

TEST_F(Runs, ARunOnTwoCardsIsNotOvertakenByLaterRunsOnOne) {
    const auto first = start(std::string(cuda_app) + "--wait-for go");
    wait_for_event("start");
    const auto wide = start("--gpus 2 -- sh -c 'echo wide >>order'");
    wait_for_text(*wide, "which another run or job is using");
    const auto late = start("-- sh -c 'echo late >>order'");
    wait_for_text(*late, "which an earlier run is waiting for");
    spit(machine / "go", "");
    for (Child* each : {first.get(), wide.get(), late.get()}) EXPECT_EQ(each->wait().status, 0);
    EXPECT_EQ(slurp(machine / "order"), "wide\nlate\n");
}

TEST_F(Runs, ARunThatCannotBeServedHoldsUpNobody) {
    gpus.set(0, CardFault::broken);
    const auto wide = start("--gpus 2 -- true");
    wait_for_text(*wide, "which is not working");
    EXPECT_EQ(run(show_mask).out, uuid_of(1) + "\n");
    wide->signal(SIGTERM);
    EXPECT_EQ(wide->wait().status, 128 + SIGTERM);
}

TEST_F(Runs, TakesTheCardsAskedFor) {
    EXPECT_EQ(run(std::string("--gpus 2") + show_mask).out, uuid_of(0) + "," + uuid_of(1) + "\n");
    for (const std::string& name : {uuid_of(1), pci_address_of(1), std::string("nvidia:1"), std::string("1")}) {
        EXPECT_EQ(run("--device " + name + show_mask).out, uuid_of(1) + "\n") << name;
    }
}

TEST_F(Runs, SaysAtOnceWhatCannotBeHad) {
    Ended ended = run("--gpus 3 -- true");
    EXPECT_EQ(ended.status, 125);
    EXPECT_THAT(ended.err, HasSubstr("3 cards were asked for, and there is only NVIDIA 0"));
    EXPECT_THAT(run("--device amd:7 -- true").err, HasSubstr("No card is known as \"amd:7\". There are: NVIDIA 0"));
    EXPECT_EQ(run("--cpu --gpus 1 -- true").status, 2);
    EXPECT_THAT(run("true").err, HasSubstr("put -- before the command"));

    gpus.set_cards({});
    EXPECT_THAT(run("-- true").err, HasSubstr("There is no usable card"));
    EXPECT_EQ(run("--fallback-cpu -- true").status, 0);
}

TEST_F(Runs, RespectsAnInheritedMask) {
    gpus.set_cards({{.slot = 0}, {.slot = 1}, intel_card(2)});
    environment["CUDA_VISIBLE_DEVICES"] = "1";
    EXPECT_EQ(run(show_mask).out, uuid_of(1) + "\n");
    EXPECT_EQ(run("--gpus 2 -- true").status, 125);
    EXPECT_EQ(run("--device " + uuid_of(0) + " -- true").status, 125);
    environment["CUDA_VISIBLE_DEVICES"] = "";
    const Ended ended = run("-- true");
    EXPECT_EQ(ended.status, 125);
    EXPECT_THAT(ended.err, HasSubstr("CUDA_VISIBLE_DEVICES is \"\""));
}

TEST_F(Runs, WaitsRatherThanTakeAnotherVendorsCardAndCanBeInterrupted) {
    gpus.set_cards({{.slot = 0}, intel_card(1)});
    const auto first = start(std::string(cuda_app) + "--wait-for go");
    wait_for_event("start");
    const auto second = start("-- touch ran");
    wait_for_text(*second, "Waiting for NVIDIA 0");
    second->signal(SIGTERM);
    EXPECT_EQ(second->wait().status, 128 + SIGTERM);
    EXPECT_FALSE(exists(machine / "ran"));
    spit(machine / "go", "");
    EXPECT_EQ(first->wait().status, 0);
}

TEST_F(Runs, CpuHidesEveryVendorsCards) {
    gpus.set_cards({{.slot = 0}, amd_card(1), intel_card(2)});
    EXPECT_EQ(run(std::string("--cpu") + cuda_app).err, "cuInit: CUDA_ERROR_NO_DEVICE\n");
    EXPECT_EQ(run("--cpu -- printenv HIP_VISIBLE_DEVICES").out, "-1\n");
    for (const std::string vendor : {"NVIDIA", "ATI", "intel_gpu"}) {
        spit(machine / "init_data.xml", "<app_init_data>\n<gpu_type>" + vendor +
                                            "</gpu_type>\n<gpu_opencl_dev_index>0</gpu_opencl_dev_index>\n"
                                            "</app_init_data>\n");
        const std::string app = "test-app --alone --steps 0 --card opencl";
        EXPECT_EQ(test::run(shell(app)).status, 0) << vendor;
        EXPECT_THAT(run("--cpu -- " + app).err, HasSubstr("boinc_get_opencl_ids")) << vendor;
    }
}

TEST_F(Runs, AClientGivesWayAndHearsWhenTheCardIsFreeAgain) {
    TaskHost client(machine);
    client.settings.options.no_priority_change = true;
    client.cards = {{{.id = uuid_of(0)}}};
    client.processes->watch_cards({uuid_of(0)});
    client.start(1, "--trouble silent");
    client.wait_for_event("silent");

    EXPECT_EQ(run(show_mask).out, uuid_of(1) + "\n");
    const auto running = start(std::string("--device 0") + cuda_app + "--wait-for go");
    client.until([&] { return client.wanted[uuid_of(0)]; });
    wait_for_text(*running, "asked to give way");
    EXPECT_EQ(events("start").size(), 1U);
    client.order(1, Order::quit);
    client.wait_for_end(1);
    const AppEvent started = wait_for_event("start", 2);
    EXPECT_EQ(started.card, uuid_of(0));

    running->signal(SIGKILL);
    client.until([&] { return !client.wanted[uuid_of(0)]; });
    EXPECT_TRUE(eventually([&] { return kill(started.pid, 0) != 0; }));
    EXPECT_EQ(client.run(1, "--steps 0 --quick-finish").finish_status, 0);
}

}  // namespace
}  // namespace holdfast::test
