// What holdfast run does when the program or its card fails.
#include <csignal>

#include "tests/client/programs/run/run_fixture.h"

namespace holdfast::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(Runs, RestartsAfterAResetThatLeavesAHealthyCard) {
    const auto running = start(std::string(cuda_app) + "--wait-for go");
    wait_for_event("checkpoint", 2);
    gpus.reset(0);
    const AppEvent again = wait_for_event("start", 2);
    EXPECT_EQ(again.step, 4);
    EXPECT_EQ(again.card, uuid_of(0));
    spit(machine / "go", "");
    const Ended ended = running->wait();
    EXPECT_EQ(ended.status, 0);
    EXPECT_THAT(ended.err, HasSubstr("it printed \"cuCtxSynchronize: CUDA_ERROR_LAUNCH_FAILED\". Restart 1 of 5."));
}

TEST_F(Runs, WaitsForItsCardWhenTheProbeFailsThoughTheProgramSaidNothing) {
    const auto running = start("-- sh -c 'exec test-app --alone --card zero --steps 0 --wait-for go 2>/dev/null'");
    wait_for_event("start");
    gpus.set(HostFault::down);
    wait_for_text(*running, "which is not working");
    EXPECT_THAT(running->err(), HasSubstr("its card then failed a test. Restart 1 of 5."));
    EXPECT_EQ(events("start").size(), 1U);
    spit(machine / "go", "");
    gpus.set(HostFault::down, false);
    EXPECT_EQ(running->wait().status, 0);
    EXPECT_EQ(events("done").at(0).card, uuid_of(0));
}

TEST_F(Runs, MovesOnFromACardThatStaysDead) {
    const auto running = start(std::string(cuda_app) + "--wait-for go");
    wait_for_event("checkpoint", 2);
    gpus.set(0, CardFault::broken);
    wait_for_event("error");
    spit(machine / "go", "");
    EXPECT_EQ(running->wait().status, 0);
    EXPECT_EQ(events("done").at(0).card, uuid_of(1));
}

TEST_F(Runs, WaitsForRoomWhenAnotherProgramHasFilledItsCard) {
    gpus.set(0, CardFault::full);
    const auto running = start(std::string("--device 0") + cuda_app);
    wait_for_text(*running, "which another program occupies");
    EXPECT_TRUE(events("start").empty());
    gpus.set(0, CardFault::full, false);
    EXPECT_EQ(running->wait().status, 0);
}

TEST_F(Runs, WaitsForADriverThatIsDownAtTheStartAndSkipsABrokenCard) {
    gpus.set(HostFault::down);
    gpus.set(0, CardFault::broken);
    const auto running = start(cuda_app);
    wait_for_text(*running, "Waiting for the driver");
    gpus.set(HostFault::down, false);
    const Ended ended = running->wait();
    EXPECT_EQ(ended.status, 0);
    EXPECT_THAT(ended.err, Not(HasSubstr("Restart")));
    EXPECT_EQ(events("done").at(0).card, uuid_of(1));
}

TEST_F(Runs, AnXidOnItsCardExplainsASilentFailure) {
    const auto running =
        start("-- sh -c 'test -e go && exit 9; touch up; until test -e go; do sleep .01; done; exit 1'");
    wait_for_file("up");
    gpus.raise_xid(0, 31);
    gpus.raise_xid(1, 13);
    gpus.raise_xid(0, 63);
    wait_for_text(*running, "raised Xid 63");
    spit(machine / "go", "");
    const Ended ended = running->wait();
    EXPECT_EQ(ended.status, 9);
    EXPECT_THAT(ended.err, HasSubstr("the driver raised Xid 31 (memory fault). Restart 1 of 5."));
    EXPECT_THAT(ended.err, Not(HasSubstr("Restart 2")));
}

TEST_F(Runs, EndsAProgramThatHangsOnADeadCard) {
    const auto running = start(std::string("--retries 0") + cuda_app + "--trouble silent");
    wait_for_event("silent");
    gpus.set(0, CardFault::broken);
    gpus.raise_xid(0, 79);
    EXPECT_THAT(running->wait().err, HasSubstr("was ended after Xid 79"));
}

TEST_F(Runs, GivesUpAfterItsRetriesWithTheProgramsStatusAndRewindsItsInput) {
    spit(machine / "input", "skipped\nline\n");
    const std::string program = " -- sh -c 'cat; echo the launch timed out and was terminated; exit 3'";
    Ended ended = test::run(shell("{ read x; holdfast run --retries 2" + program + "; } < input"));
    EXPECT_EQ(ended.status, 3);
    EXPECT_THAT(ended.out, testing::MatchesRegex("(line\nthe launch[a-z ]*\n){3}"));
    EXPECT_THAT(ended.err, HasSubstr("Giving up after 2 restarts."));

    ended =
        test::run(shell("holdfast run --retries 1 -- sh -c 'cat <&4; echo CUDA_ERROR_LAUNCH_FAILED; exit 3' 4<input"));
    EXPECT_THAT(ended.out, testing::MatchesRegex("(skipped\nline\nCUDA[A-Z_]*\n){2}"));
}

// It reads a part of its input and fails as after a reset; the second time it copies all of its input.
constexpr const char* half_reader = R"(
exec <"${1:-/dev/stdin}"
test -e failed && exec cat >copy
touch failed
head -c 10000 >/dev/null
echo CUDA_ERROR_LAUNCH_FAILED
exit 1)";

TEST_F(Runs, ARestartedProgramGetsAHalfReadPipeFromItsStart) {
    spit(machine / "reader", half_reader);
    const std::string whole = test::run(shell("seq 100000")).out;
    for (const char* line :
         {"seq 100000 | holdfast run -- sh reader", "bash -c 'holdfast run -- sh reader <(seq 100000)'"}) {
        const Ended ended = test::run(shell(fmt::format("rm -f failed copy; {}", line)));
        EXPECT_EQ(ended.status, 0) << line;
        EXPECT_THAT(ended.err, HasSubstr("Restart 1 of 5."));
        EXPECT_TRUE(slurp(machine / "copy") == whole) << line;
    }
}

TEST_F(Runs, APipeLosesOnlyWhatTheProgramReads) {
    EXPECT_EQ(test::run(shell("seq 3 | { holdfast run -- true; holdfast run -- sh -c 'read x'; cat; }")).out, "2\n3\n");
}

TEST_F(Runs, InputThatCannotComeAgainIsAFailureAndNoRestart) {
    spit(machine / "reader", half_reader);
    Ended ended = test::run(shell("seq 100000 | TMPDIR=absent holdfast run -- sh reader"));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("It is not restarted, since what it read from a pipe cannot come again"));

    ended = test::run(shell("rm failed; mkfifo fifo; seq 100000 >fifo & holdfast run -- sh reader fifo"));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("the named pipe fifo"));
    EXPECT_FALSE(exists(machine / "copy"));
}

TEST_F(Runs, AnyOtherFailureIsReturnedAtOnce) {
    Ended ended = run(std::string(cuda_app) + "--trouble exit:42 --say 'CUDA out of memory'");
    EXPECT_EQ(ended.status, 42);
    EXPECT_EQ(ended.err, "CUDA out of memory\n");
    EXPECT_EQ(run(std::string(cuda_app) + "--trouble signal:11").status, 128 + SIGSEGV);
    EXPECT_EQ(run(std::string(cuda_app) + "--trouble exit:0 --say CUDA_ERROR_LAUNCH_FAILED").status, 0);
    EXPECT_EQ(events("start").size(), 3U);
}

TEST_F(Runs, AProgramThatWasToldToStopIsNotRestarted) {
    const auto running = start(
        "-- sh -c 'trap \"echo CUDA_ERROR_LAUNCH_FAILED; exit 1\" TERM; touch up; "
        "while sleep .01; do :; done'");
    wait_for_file("up");
    running->signal(SIGTERM);
    const Ended ended = running->wait();
    EXPECT_EQ(ended.status, 1);
    EXPECT_EQ(ended.err, "");
}

TEST_F(Runs, SilenceIsAStallOnRequest) {
    const Ended ended = run("--stall-timeout 0.2 --retries 1 -- sleep 1000");
    EXPECT_EQ(ended.status, 124);
    EXPECT_THAT(ended.err, HasSubstr("printed nothing for 200 ms. Restart 1 of 1."));
}

TEST_F(Runs, OutputPutsOffAStall) {
    const Ended ended = run("--cpu --stall-timeout 2 -- sh -c 'for i in $(seq 25); do echo; sleep .1; done'");
    EXPECT_EQ(ended.status, 0);
    EXPECT_EQ(ended.err, "");
}

TEST_F(Runs, AnUnsuitableCardIsLeftForAnotherModelAndThenTheCpu) {
    gpus.set_cards({{.slot = 0}, {.slot = 1}, {.slot = 2, .name = "NVIDIA T400", .major = 7, .minor = 5, .units = 6}});
    Ended ended = run(std::string("--retries 0") + cuda_app + "--unsuitable-card " + uuid_of(0));
    EXPECT_EQ(ended.status, 0);
    EXPECT_THAT(ended.err, HasSubstr("It cannot run on NVIDIA 0"));
    EXPECT_EQ(events("done").at(0).card, uuid_of(2));

    const std::string picky = std::string(cuda_app) + "--unsuitable-card any --cpu-fallback";
    ended = run(picky);
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("No other card is left to try."));

    ended = run("--fallback-cpu" + picky);
    EXPECT_EQ(ended.status, 0);
    EXPECT_THAT(ended.err, HasSubstr("Running with all GPUs hidden."));
    EXPECT_EQ(events("done").at(1).card, "");
}

}  // namespace
}  // namespace holdfast::test
