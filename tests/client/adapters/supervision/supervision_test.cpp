// Tasks that do not cooperate: children that ignore messages, late outputs, late cards, and a stopped supervisor.
#include <gmock/gmock.h>

#include <csignal>

#include "api/base/text.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "tests/client/adapters/supervision/task_host.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

namespace holdfast::test {
namespace {

using How = ProcessEnd::How;

class Supervision : public testing::Test {
protected:
    Supervision() { host.settings.options.no_priority_change = true; }

    static void give_card(TaskHost& to, Share share = whole_card) { to.cards = {{{.id = "card"}, share}}; }

    void start_script(const std::string& script) {
        host.use_script("APP=" + test_program("test-app").native() + "\n" + script);
        host.start(1, "");
        host.until([&] { return host.pids.contains(1); });
    }

    int supervisor() { return read_process_stat(read_process_stat(host.pids.at(1)).value().parent).value().parent; }

    void wait_until_all(bool stopped) {
        host.until([&] {
            const std::vector<int> pids = host.processes->usage(TaskId{1}).value().pids;
            return pids.size() >= 2 && std::all_of(pids.begin(), pids.end(), [&](int pid) {
                       return read_process_stat(pid).value_or(ProcessStat()).stopped == stopped;
                   });
        });
    }

    TempDir machine;
    TaskHost host{machine,
                  {.lock_patience = Seconds(0.1),
                   .freeze_after = Seconds(0.5),
                   .deaf_after = Seconds(0),
                   .grace_without_client = Seconds(0.2)}};
};

constexpr const char* deaf_child = "sleep 1000 & exec $APP --trouble silent";
constexpr const char* wait_for_go = "until [ -e go ]; do sleep 0.01; done";

TEST_F(Supervision, ASuspendedTreeIsStoppedAndGoesOnAtResumeQuitOrAbort) {
    for (const Order last : {Order::quit, Order::abort}) {
        start_script(deaf_child);
        host.wait_for_event("silent", last == Order::quit ? 1 : 2);
        host.order(1, Order::suspend);
        wait_until_all(true);
        host.order(1, Order::resume);
        wait_until_all(false);
        host.order(1, Order::suspend);
        wait_until_all(true);
        host.processes->throttle(TaskId{1}, true);
        host.processes->throttle(TaskId{1}, false);
        EXPECT_TRUE(read_process_stat(host.pids.at(1)).value().stopped) << "the throttle does not undo a suspension";
        host.order(1, last);
        EXPECT_EQ(host.wait_for_end(1).code, last == Order::quit ? 0 : 194);
    }
}

TEST_F(Supervision, AStoppedTreeQuitsWhenTheClientDies) {
    TaskHost lenient(machine, {.freeze_after = Seconds(0), .grace_without_client = Seconds(100)});
    lenient.start(1, "--trouble silent");
    const int pid = lenient.wait_for_event("silent").pid;
    lenient.until([&] { return lenient.pids.contains(1); });
    lenient.order(1, Order::suspend);
    lenient.until([&] { return read_process_stat(pid).value().stopped; });
    lenient.restart();
    lenient.processes->adopt(TaskId{1}, 1);
    EXPECT_EQ(lenient.wait_for_end(1).how, How::exited);
}

TEST_F(Supervision, APlainScriptIsPausedAndEndedBySignalsAndIsNeverCalledDeaf) {
    host.spec.plain_program = true;
    start_script("trap 'echo saved; exit 5' TERM; sleep 1000 & : > ready; wait");
    host.until([&] { return exists(host.slot(1) / "ready"); });
    host.order(1, Order::suspend);
    wait_until_all(true);
    host.order(1, Order::resume);
    host.statuses.clear();
    host.until([&] { return host.statuses.contains(1); });
    EXPECT_FALSE(host.deaf.contains(1));
    host.order(1, Order::quit);
    EXPECT_EQ(host.wait_for_end(1).code, 5);
    EXPECT_EQ(host.ends[1].stderr_tail, "saved\n");
}

TEST_F(Supervision, ShortChildrensCpuTimeCountsAndIsNoCheckpoint) {
    const std::string burn = "for i in 1 2 3 4; do perl -e '1 while (times)[0] < 0.1'; done\n";
    host.saved.cpu = Seconds(100);
    start_script(burn);
    host.wait_for_end(1);
    EXPECT_GE(host.statuses[1].cpu, Seconds(100.35));
    EXPECT_EQ(host.statuses[1].checkpoint_cpu, Seconds(100));

    host.statuses.clear();
    start_script(
        burn + fmt::format("{}; exec $APP --steps 4 --step-ms 100 --checkpoint-every 2 --wait-for never", wait_for_go));
    host.until([&] { return host.statuses[1].cpu >= Seconds(100.35); });
    spit(host.slot(1) / "go", "");
    host.until([&] { return host.statuses[1].checkpoint_cpu != Seconds(100); });
    EXPECT_GE(host.statuses[1].checkpoint_cpu, Seconds(100.3));
}

TEST_F(Supervision, OutputAfterTheFinishFileIsWaitedForEvenWithoutTheClient) {
    give_card(host);
    start_script(fmt::format("echo 0 > boinc_finish_called; {}; echo whole > late", wait_for_go));
    host.until([&] { return host.wrote_finish_file.contains(1); });
    EXPECT_FALSE(host.lingering.contains(1));
    host.restart();
    host.processes->adopt(TaskId{1}, 1);
    host.wrote_finish_file.clear();
    host.until([&] { return host.wrote_finish_file.contains(1); });

    TaskHost other(machine, {.lock_patience = Seconds(100)});
    give_card(other);
    EXPECT_EQ(other.run(1, "--steps 40 --quick-finish").code, 0) << "it outlasts the grace, on the same card";
    spit(host.slot(1) / "go", "");
    EXPECT_EQ(host.wait_for_end(1).finish_status, 0);
    EXPECT_EQ(slurp(host.slot(1) / "late"), "whole\n");
}

TEST_F(Supervision, AFinishIsNotBelievedIfNobodySawTheApplicationEnd) {
    start_script(fmt::format("echo 0 > boinc_finish_called; {}", wait_for_go));
    host.until([&] { return exists(host.slot(1) / "boinc_finish_called"); });
    const int pid = supervisor();
    host.restart();
    kill(pid, SIGKILL);
    host.processes->adopt(TaskId{1}, 1);
    EXPECT_EQ(host.wait_for_end(1).finish_status, std::nullopt);
}

TEST_F(Supervision, AStoppedSupervisorOrBrokerIsWoken) {
    for (const bool adopted : {false, true}) {
        std::filesystem::remove(host.slot(1) / "go");
        start_script(fmt::format("{}; : > made; exit 3", wait_for_go));
        const int pid = supervisor();
        kill(pid, SIGSTOP);
        kill(read_process_stat(host.pids.at(1)).value().parent, SIGSTOP);
        ASSERT_TRUE(eventually([&] { return read_process_stat(pid).value().stopped; }));
        spit(host.slot(1) / "go", "");
        if (adopted) host.restart();
        if (adopted) host.processes->adopt(TaskId{1}, 1);
        EXPECT_NE(host.wait_for_end(1).how, How::unknown);
    }
}

TEST_F(Supervision, DeletedLockFilesDoNotLetASecondTaskOntoTheCard) {
    give_card(host, whole_card / 2);
    start_script("sleep 1000");
    std::filesystem::remove_all(machine / "locks");
    give_card(host);
    EXPECT_EQ(host.run(2, "").how, How::card_busy);
    give_card(host, whole_card / 2);
    host.start(2, "");
    host.until([&] { return host.pids.contains(2); });
    EXPECT_EQ(host.run(3, "").how, How::card_busy);
}

TEST_F(Supervision, ARunningTasksShareShrinksAndGrowsAgain) {
    give_card(host);
    start_script("test $# = 1 || sleep 1000");
    give_card(host, whole_card / 2);
    EXPECT_EQ(host.run(3, "brief").how, How::card_busy);
    host.processes->set_share(TaskId{1}, whole_card / 2);
    EXPECT_TRUE(eventually([&] { return host.run(3, "brief").how == How::exited; }));
    host.start(2, "");
    host.until([&] { return host.pids.contains(2); });
    host.processes->set_share(TaskId{1}, whole_card);
    host.order(2, Order::kill);
    host.wait_for_end(2);
    EXPECT_TRUE(eventually([&] { return host.run(3, "brief").how == How::card_busy; }));
}

TEST_F(Supervision, AWorkerThatOpensACardLateIsNoticed) {
    const FakeGpus gpus;
    give_card(host);
    for (const auto& [name, value] : gpus.environment()) host.view.environment[name] = value;
    start_script(fmt::format("{}; $APP --alone --card zero --wait-for never", wait_for_go));
    host.until([&] { return host.statuses.contains(1); });
    EXPECT_FALSE(host.opened_card.contains(1));
    spit(host.slot(1) / "go", "");
    host.until([&] { return host.opened_card.contains(1); });
    EXPECT_THAT(host.processes->usage(TaskId{1}).value().pids, testing::Contains(host.wait_for_event("start").pid));
}

TEST_F(Supervision, AnOwnJobHasItsSubmittersVariablesButOurCard) {
    setenv("CUDA_OF_THE_CLIENT", "1", 1);
    host.spec = {.own_job = true,
                 .plain_program = true,
                 .environment = {"LR=0.01", "MY_TOKEN=hush", "CUDA_VISIBLE_DEVICES=7", "LD_LIBRARY_PATH=/mine",
                                 "PATH=/usr/bin", std::string("CUDA_MPS_PIPE_DIRECTORY=") + no_mps_directory}};
    give_card(host);
    host.version.api_version = "";
    host.view = {.environment = {{"CUDA_VISIBLE_DEVICES", "GPU-1"}}, .device_numbers = {0}};
    start_script(fmt::format("echo $# $LR $MY_TOKEN $CUDA_VISIBLE_DEVICES $CUDA_OF_THE_CLIENT $LD_LIBRARY_PATH; {}",
                             wait_for_go));
    unsetenv("CUDA_OF_THE_CLIENT");
    EXPECT_FALSE(contains(slurp(fmt::format("/proc/{}/cmdline", supervisor())), "hush"));
    spit(host.slot(1) / "go", "");
    EXPECT_THAT(host.wait_for_end(1).stderr_tail,
                testing::StartsWith("0 0.01 hush GPU-1 ../../projects/example.org:.:../..:/mine"));
}

TEST_F(Supervision, APlainProgramNeverRunsTwiceAtOnce) {
    host.spec.plain_program = true;
    start_script(
        "trap '' TERM; if [ -e ready ]; then exec flock -n lock true; fi; flock lock sh -c ': > ready; sleep 1000'");
    host.until([&] { return exists(host.slot(1) / "ready"); });
    host.restart();
    EXPECT_EQ(host.run(1, "").code, 0);
}

}  // namespace
}  // namespace holdfast::test
