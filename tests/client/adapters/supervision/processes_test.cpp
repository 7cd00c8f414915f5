#include <gmock/gmock.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "api/base/text.h"
#include "api/channel/init_data.h"
#include "client/adapters/supervision/task_start.h"
#include "tests/client/adapters/supervision/task_host.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

namespace holdfast::test {
namespace {

using How = ProcessEnd::How;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* forever = "--trouble silent";

// Tasks run at normal priority, so that a busy machine cannot starve them.
class Tasks : public testing::Test {
protected:
    Tasks() { host.settings.options.no_priority_change = true; }

    static void give_card(TaskHost& to, Share share = whole_card) {
        to.version.usage = {.resource = "NVIDIA", .cards = 1};
        to.cards = {{{.id = "card", .resource = "NVIDIA"}, share}};
        to.view.device_numbers = {0};
    }

    TempDir machine;
    TaskHost host{machine,
                  {.lock_patience = Seconds(0.2),
                   .lingering_after = Seconds(0),
                   .deaf_after = Seconds(0),
                   .grace_without_client = Seconds(0.2)}};
};

TEST(CommandLine, IsSplitAsByTheStockClient) {
    EXPECT_THAT(split_command_line(" a\t'b c' \"d 'e\" f\"g h\\ i '' 'open end"),
                ElementsAre("a", "b c", "d 'e", "f\"g", "h\\", "i", "", "open end"));
}

TEST_F(Tasks, AStockApplicationReportsCheckpointsAndFinishes) {
    host.saved.cpu = Seconds(100);
    host.project.preferences.specific = "<odd a=1>& <br></project_preferences><shm_key>0</shm_key>";
    host.project.account.user_name = "Zoë <&>";
    host.start(1, "--steps 4 --step-ms 100 --checkpoint-every 2 --wait-for go");
    host.until([&] { return host.statuses[1].fraction == 1.0 && host.statuses[1].checkpoint_cpu > Seconds(100); });
    EXPECT_GE(host.statuses[1].cpu, host.statuses[1].checkpoint_cpu);
    EXPECT_FALSE(host.finishing.contains(1));

    spit(host.slot(1) / "go", "");
    const ProcessEnd end = host.wait_for_end(1);
    EXPECT_TRUE(host.finishing.contains(1));
    EXPECT_EQ(end.how, How::exited);
    EXPECT_EQ(end.finish_status, 0);
    EXPECT_THAT(end.stderr_tail, Not(HasSubstr("standalone")));
    EXPECT_EQ(slurp(host.project_directory() / "a&b_1"), "hello\n4\n");
    EXPECT_EQ(host.wait_for_event("done").task, "task_1");
}

TEST_F(Tasks, EachWayOfEndingIsToldAndLeavesNothingForTheNextRun) {
    ProcessEnd end = host.run(1, "--trouble finish:7 --quick-finish --say first");
    EXPECT_EQ(end.code, 7);
    EXPECT_EQ(end.finish_status, 7);
    EXPECT_FALSE(host.finishing.contains(1));

    end = host.run(1, "--trouble temporary:30 --say 'no card'");
    EXPECT_EQ(end.finish_status, std::nullopt);
    EXPECT_EQ(end.temporary_exit.value().delay, Seconds(30));
    EXPECT_EQ(end.temporary_exit.value().reason, "no card");
    EXPECT_EQ(end.stderr_tail, "no card\n");

    end = host.run(1, "--trouble exit:0");
    EXPECT_EQ(end.how, How::exited);
    EXPECT_FALSE(end.temporary_exit || end.finish_status);

    end = host.run(1, "--trouble signal:11");
    EXPECT_EQ(end.how, How::signalled);
    EXPECT_EQ(end.signal, SIGSEGV);
    EXPECT_FALSE(end.killed_from_outside);
    EXPECT_TRUE(host.run(1, "--trouble signal:15").killed_from_outside);
    EXPECT_THAT(slurp(host.slot(1) / "stderr.txt"), testing::StartsWith("first\n"));
}

TEST_F(Tasks, AProgramThatCannotRunIsNamed) {
    host.use_script("");
    spit(host.project_directory() / "app", "MZ", 0755);
    const ProcessEnd end = host.run(1, "");
    EXPECT_EQ(end.how, How::not_started);
    EXPECT_EQ(end.detail, "cannot run ../../projects/example.org/app: Exec format error");

    host.version.files.clear();
    host.start(1, "");
    EXPECT_FALSE(host.ends.contains(1));
    EXPECT_THAT(host.wait_for_end(1).detail, HasSubstr("no main program"));
}

TEST_F(Tasks, GetsItsArgumentsEnvironmentAndDevice) {
    host.use_script(
        R"sh(echo "$0|$*|$LD_LIBRARY_PATH|$MASK|${HOLDFAST_LOCK_DIR-none}|$(ls /proc/self/fd | wc -l)" >&2)sh");
    give_card(host);
    host.cards.push_back({{.id = "second"}});
    host.cards[0].card.uuid = "GPU-1";
    host.version.command_line = "--more";
    host.view = {{{"MASK", "m"}, {"HOLDFAST_LOCK_DIR", std::nullopt}, {"LD_LIBRARY_PATH", "/libs"}}, {2, 3}, 4, 5};
    const auto line = [](const std::string& device) {
        return "../../projects/example.org/app|x --more" + device +
               "|../../projects/example.org:.:../..:/libs|m|none|4\n";
    };
    for (const char* old : {"", "junk", "6.13.3", "7.4.99"}) {
        host.version.api_version = old;
        EXPECT_EQ(host.run(1, "x").stderr_tail, line(" --device 2 --device 3")) << old;
    }
    for (const char* recent : {"7.5", "7.20.5", "10.0.0"}) {
        host.version.api_version = recent;
        EXPECT_EQ(host.run(1, "x").stderr_tail, line("")) << recent;
    }
    const AssignedDevice expected{"NVIDIA", 2, 4, 1, "GPU-1", "", "", 5};
    EXPECT_EQ(read_assigned_device(slurp(host.slot(1) / "init_data.xml")), expected);
}

TEST_F(Tasks, EachWayOfChoosingACardFindsTheOneShown) {
    const FakeGpus gpus;
    give_card(host);
    host.version.api_version = "7.2.0";
    for (const auto& [name, value] : gpus.environment()) host.view.environment[name] = value;
    host.view.device_numbers = {host.view.opencl_device_index = 1};
    std::size_t runs = 0;
    for (const std::string mode : {"init_data", "opencl", "argument", "argument --wrapper", "export"}) {
        EXPECT_EQ(host.run(1, "--steps 1 --quick-finish --card " + mode).code, 0) << mode;
        EXPECT_EQ(host.wait_for_event("done", ++runs).card, uuid_of(1)) << mode;
    }
    host.view.environment["CUDA_VISIBLE_DEVICES"] = "";
    EXPECT_EQ(host.run(1, "--card zero").stderr_tail, "cuInit: CUDA_ERROR_NO_DEVICE\n");
}

TEST_F(Tasks, OnlyCpuTasksGetTheIdlePolicy) {
    host.settings.options.no_priority_change = false;
    host.use_script("exec sleep 1000");
    host.start(1, "");
    give_card(host);
    host.start(2, "");
    host.until([&] { return host.pids.size() == 2; });
    EXPECT_EQ(sched_getscheduler(host.pids[1]), SCHED_IDLE);
    EXPECT_EQ(getpriority(PRIO_PROCESS, host.pids[1]), 19);
    EXPECT_EQ(sched_getscheduler(host.pids[2]), sched_getscheduler(0));
    EXPECT_GE(getpriority(PRIO_PROCESS, host.pids[2]), 10);
}

TEST_F(Tasks, ObeysQuitAndAbortEvenWhileSuspended) {
    host.start(1, forever);
    host.start(2, forever);
    host.wait_for_event("silent", 2);
    for (const Order order : {Order::suspend, Order::resume, Order::quit}) host.order(1, order);
    for (const Order order : {Order::suspend, Order::abort}) host.order(2, order);
    EXPECT_EQ(host.wait_for_end(2).code, 194);
    EXPECT_EQ(host.wait_for_end(1).how, How::exited);
    EXPECT_EQ(host.ends[1].finish_status, std::nullopt);
}

TEST_F(Tasks, SendsHeartbeatsAndNoticesAnUnreadOrder) {
    host.processes->set_limits(1e9, true);
    host.start(1, "--alone --trouble silent");
    host.until([&] { return host.pids.contains(1); });
    host.order(1, Order::quit);
    host.until([&] { return host.deaf.contains(1); });
    const std::string memory = slurp(host.slot(1) / "boinc_mmap_file");
    EXPECT_STREQ(memory.c_str(), "\1<quit/>");
    EXPECT_THAT(&memory[4096], testing::MatchesRegex("\1<heartbeat/><wss>[1-9].*</wss>"
                                                     "<max_wss>1.000000e.09</max_wss><network_suspended/>"));
}

TEST_F(Tasks, NoticesALingeringProcess) {
    host.start(1, "--trouble linger");
    host.until([&] { return host.lingering.contains(1); });
    host.order(1, Order::kill);
    EXPECT_EQ(host.wait_for_end(1).finish_status, 0);
}

TEST_F(Tasks, AWrappersChildIsCountedAndEndsWithIt) {
    host.start(1, "--wrapper --busy --steps 100000");
    const int child = host.wait_for_event("start").pid;
    host.until([&] { return host.processes->usage(TaskId{1}).value_or(TreeUsage()).cpu > Seconds(0.05); });
    const TreeUsage usage = host.processes->usage(TaskId{1}).value();
    EXPECT_THAT(usage.pids, ElementsAre(host.pids[1], child));
    EXPECT_GT(usage.memory_bytes, 1e6);
    host.order(1, Order::quit);
    EXPECT_EQ(host.wait_for_end(1).code, 0);
    EXPECT_NE(kill(child, 0), 0);
    EXPECT_FALSE(host.processes->usage(TaskId{1}));
}

TEST_F(Tasks, TheCueCountsOnlyFromTheApplicationHoweverMuchItWrites) {
    host.use_script(R"sh(echo "12:00:00 (1$$): called boinc_finish(0)" >&2; i=0
        until [ -e go ]; do echo line $((i += 1)) >&2; [ $i = 60 ] && touch written; sleep 0.002; done
        printf "12:00:00 ($$): called " >&2; sleep 0.15; echo "boinc_finish(0)" >&2; exec sleep 1000)sh");
    host.start(1, "");
    host.until([&] { return exists(host.slot(1) / "written"); });
    EXPECT_FALSE(host.finishing.contains(1));
    spit(host.slot(1) / "go", "");
    host.until([&] { return host.finishing.contains(1); });
}

TEST_F(Tasks, HandsACardOverWhileTheOldProcessIsStillThere) {
    TaskHost patient(machine, {.lock_patience = Seconds(100)});
    give_card(patient);
    patient.prepare(2);
    patient.on_finishing = [&](int task) {
        patient.processes->release_cards(TaskId{task});
        patient.start(2, forever);
    };
    patient.start(1, "--trouble false-cue");
    patient.until([&] { return patient.pids.contains(2); });
    EXPECT_EQ(kill(patient.pids[1], 0), 0);
}

TEST_F(Tasks, SharesOfACardAddUpAcrossClients) {
    TaskHost other(machine, {.lock_patience = Seconds(0)});
    give_card(host, whole_card / 2);
    give_card(other, whole_card / 2);
    host.start(1, forever);
    other.start(1, forever);
    host.wait_for_event("start", 2);
    const ProcessEnd end = other.run(2, forever);
    EXPECT_EQ(end.how, How::card_busy);
    EXPECT_EQ(end.detail, "card");
}

TEST_F(Tasks, APersonalClientIsHeardAndWaitsForTheCard) {
    TaskHost personal(machine);
    personal.settings.personal = true;
    for (TaskHost* each : {&host, &personal}) {
        give_card(*each);
        each->processes->watch_cards({"card"});
    }
    host.start(1, forever);
    host.wait_for_event("start");
    personal.start(7, "--steps 1 --quick-finish");
    host.until([&] { return host.wanted["card"]; });
    EXPECT_EQ(read_app_events(host.diary, "start").size(), 1U);

    host.order(1, Order::quit);
    host.wait_for_end(1);
    EXPECT_EQ(host.run(1, forever).how, How::card_busy);
    EXPECT_EQ(personal.wait_for_end(7).finish_status, 0);
    EXPECT_TRUE(personal.wanted.empty());
    host.until([&] {
        personal.until([turns = 0]() mutable { return ++turns > 1; });
        return !host.wanted["card"];
    });
}

TEST_F(Tasks, AnOrderEndsTheWaitForACard) {
    give_card(host);
    host.start(1, forever);
    host.wait_for_event("start");
    host.settings.personal = true;
    host.start(2, forever);
    host.order(2, Order::quit);
    EXPECT_TRUE(host.wait_for_end(2).killed_from_outside);
    EXPECT_FALSE(host.pids.contains(2));
}

TEST_F(Tasks, WithoutItsClientATaskIsAskedToQuit) {
    TaskHost lenient(machine, {.grace_without_client = Seconds(100)});
    lenient.start(1, "--trouble silent --say mine");
    lenient.wait_for_event("silent");
    lenient.order(1, Order::suspend);
    lenient.restart();
    lenient.processes->adopt(TaskId{1}, 1);
    const ProcessEnd end = lenient.wait_for_end(1);
    EXPECT_EQ(end.how, How::exited);
    EXPECT_TRUE(end.client_gone);
    EXPECT_EQ(end.stderr_tail, "mine\n");
}

TEST_F(Tasks, WithoutItsClientAStubbornTaskIsKilled) {
    host.start(1, "--trouble silent --ignore-quit");
    const int pid = host.wait_for_event("silent").pid;
    host.restart();
    host.processes->adopt(TaskId{1}, 1);
    EXPECT_EQ(host.wait_for_end(1).code, SIGKILL);
    EXPECT_NE(kill(pid, 0), 0);
}

TEST_F(Tasks, AFinishThatTheClientMissedIsFound) {
    TaskHost lenient(machine, {.grace_without_client = Seconds(100)});
    lenient.start(1, "--steps 1");
    lenient.until([&] { return lenient.finishing.contains(1); });
    lenient.restart();
    lenient.processes->adopt(TaskId{1}, 1);
    EXPECT_EQ(lenient.wait_for_end(1).finish_status, 0);
    EXPECT_EQ(lenient.ends[1].how, How::exited);

    lenient.prepare(2);
    lenient.processes->adopt(TaskId{2}, 2);
    EXPECT_EQ(lenient.wait_for_end(2).how, How::unknown);
}

TEST_F(Tasks, AnApplicationLeftInTheSlotIsEndedFirst) {
    host.prepare(1);
    Child stray({.words = {test_program("test-app"), "--trouble", "silent"}, .directory = host.slot(1)});
    host.wait_for_event("silent");
    EXPECT_EQ(host.run(1, "--steps 1 --quick-finish").finish_status, 0);
    EXPECT_EQ(stray.wait().status, 128 + SIGKILL);
}

TEST_F(Tasks, AHostileSlotHarmsNothing) {
    spit(machine / "victim", "untouched");
    host.use_script(fmt::format(R"(
        rm stderr.txt init_data.xml; ln -s {0} stderr.txt; ln -s {0} init_data.xml; ln -s {0} boinc_temporary_exit
        mkfifo boinc_finish_called boinc_lockfile; mkdir -p holdfast_end/x
        head -c 8192 /dev/zero | tr '\0' '<' 1<> boinc_mmap_file
        until [ -e go ]; do sleep 0.01; done; : > boinc_mmap_file)",
                                (machine / "victim").string()));
    host.start(1, "");
    host.until([&] {
        const std::string memory = slurp(host.slot(1) / "boinc_mmap_file");
        return memory[8191] == '<' && memory[5120] == 0;
    });
    spit(host.slot(1) / "go", "");
    const ProcessEnd end = host.wait_for_end(1);
    EXPECT_FALSE(host.statuses[1].fraction);
    EXPECT_EQ(host.statuses[1].checkpoint_cpu, Seconds(0));
    EXPECT_FALSE(end.finish_status || end.temporary_exit);
    EXPECT_EQ(end.stderr_tail, "");

    host.use_script("echo again >&2");
    EXPECT_EQ(host.run(1, "").stderr_tail, "again\n");
    EXPECT_EQ(slurp(machine / "victim"), "untouched");
}

}  // namespace
}  // namespace holdfast::test
