// The runtime in a real application: alone, and in a slot with the real BOINC library. PoCL is the device.
#include <gmock/gmock.h>

#include <csignal>

#include "api/base/text.h"
#include "api/channel/init_data.h"
#include "api/channel/messages.h"
#include "api/channel/shared_memory.h"
#include "api/channel/slot_files.h"
#include "api/runtime/record.h"
#include "app/pairsum/npy.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/kernels/pairsum/reference.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::runtime {
namespace {

using std::filesystem::exists;
using test::eventually;
using testing::HasSubstr;
using testing::Not;

// The known-answer test makes six launches and a slice two. Slices grow too slowly for the job to fit into two.
constexpr const char* second_slice = "9";
constexpr const char* resumed = "holdfast: resumed from the checkpoint at ";

class Application : public testing::Test {
protected:
    Application() { test::spit(directory / "points.npy", pairsum::points_as_npy(points, test::Interaction::distance)); }

    test::Command command(const std::vector<std::string>& flags, const std::string& fault = "",
                          const char* at = second_slice) const {
        test::Command result{{test::program("holdfast-pairsum"), "points.npy", "out.npy", "--kernel=distance", "--k=2"},
                             {{"POCL_DEVICES", "pthread pthread"}, {"POCL_MAX_PTHREAD_COUNT", "2"}},
                             directory.path()};
        result.words.insert(result.words.end(), flags.begin(), flags.end());
        if (!fault.empty()) {
            result.environment.insert(
                {{"LD_PRELOAD", test::test_program("faulty_opencl.so")}, {"FAULT", fault}, {"FAULT_AT", at}});
        }
        return result;
    }

    bool reaches_the_wait() const {
        return eventually([&] { return exists(directory / "waiting"); });
    }

    void let_go() const { std::filesystem::remove(directory / "waiting"); }

    double error_of(const char* file) const {
        const std::string bytes = test::slurp(directory / file);
        std::string_view data = std::string_view(bytes).substr(128);
        std::vector<float> results(points.size());
        return take(data, std::span(results)) ? test::worst_error(points, test::Interaction::distance, 2, results) : 1;
    }

    std::vector<test::Point> points = test::random_points(6000, test::Interaction::distance);
    test::TempDir directory;
};

class Alone : public Application {
protected:
    std::vector<std::string> opencl{"--backend=opencl", "--device=Portable Computing Language#1",
                                    "--checkpoint-period=0"};
};

TEST_F(Alone, AKilledRunResumesToTheSameBits) {
    const test::Ended undisturbed = test::run(command(opencl));
    ASSERT_EQ(undisturbed.status, 0) << undisturbed.err;
    EXPECT_THAT(undisturbed.err, testing::MatchesRegex("holdfast: computing with opencl on [^\n]*Language#1\\)\n"));
    const std::string expected = test::slurp(directory / "out.npy");
    test::spit(directory / "out.npy", "an older result");

    EXPECT_EQ(test::run(command(opencl, "kill")).status, 128 + SIGKILL);
    EXPECT_EQ(test::slurp(directory / "out.npy"), "an older result");
    EXPECT_THAT(test::run(command(opencl)).err, HasSubstr(resumed));
    EXPECT_TRUE(test::slurp(directory / "out.npy") == expected);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 2) << "files were left behind";
}

TEST_F(Alone, ALostDeviceLeavesACheckpointForAnotherBackEnd) {
    const test::Ended lost = test::run(command(opencl, "lose"));
    EXPECT_EQ(lost.status, 75);
    EXPECT_THAT(lost.err, HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_THAT(test::run(command({"--backend=cpu"})).err, HasSubstr(resumed));
    EXPECT_LE(error_of("out.npy"), 2e-6);
}

TEST_F(Alone, ASignalMakesACheckpointThatOnlyThisJobTakes) {
    test::Child child(command({"--backend=opencl"}, "wait"));
    ASSERT_TRUE(reaches_the_wait());
    child.signal(SIGTERM);
    let_go();
    EXPECT_EQ(child.wait().status, 128 + SIGTERM);

    test::Command other = command({"--backend=cpu"});
    other.words[4] = "--k=3";
    const test::Ended refused = test::run(other);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("belongs to another job"));
    EXPECT_THAT(test::run(command({"--backend=cpu"})).err, HasSubstr(resumed));
}

TEST_F(Alone, ADamagedCheckpointIsNamedAndPassedOver) {
    test::run(command(opencl, "kill"));
    std::string bytes = test::slurp(directory / "out.npy.checkpoint.a");
    bytes[bytes.size() / 2] ^= 1;
    test::spit(directory / "out.npy.checkpoint.a", bytes);
    EXPECT_THAT(test::run(command({"--backend=cpu"})).err, HasSubstr("checksum is wrong; starting from the beginning"));
    EXPECT_LE(error_of("out.npy"), 2e-6);
}

TEST_F(Alone, KernelsThatDoNothingFailTheKnownAnswerTest) {
    const test::Ended ended = test::run(command(opencl, "skip", "1"));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("the known-answer test failed"));
    EXPECT_FALSE(exists(directory / "out.npy"));
}

TEST_F(Alone, ATerminalGetsAProgressBar) {
    test::Command on_terminal = command({"--backend=cpu"});
    on_terminal.words = {"/usr/bin/script", "-qec", "'" + join(on_terminal.words, "' '") + "'", "/dev/null"};
    const test::Ended ended = test::run(on_terminal);
    EXPECT_EQ(ended.status, 0);
    EXPECT_THAT(ended.out, HasSubstr("\r[..............................]   0.0%"));
    EXPECT_THAT(ended.out, testing::EndsWith("\r\x1b[K"));
}

TEST_F(Alone, AnUnknownDeviceIsRefused) {
    const test::Ended ended = test::run(command({"--backend=opencl", "--device=99"}));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("no opencl device is known as \"99\""));
}

class InSlot : public Application {
protected:
    InSlot() { test::spit(directory / "out.npy", "<soft_link>result_0</soft_link>\n"); }

    test::Command task(const std::string& backend, const std::string& fault = "", const char* at = second_slice) {
        test::spit(directory / slot_file::init_data, write_init_data(data));
        memory.emplace(SharedMemory::create(directory.path()).value());
        std::filesystem::remove(directory / slot_file::temporary_exit);
        return command({"--backend", backend}, fault, at);
    }

    [[nodiscard]] bool tell(std::string_view text, Channel channel = Channel::control) const {
        return memory->send(channel, text) && eventually([&] { return !memory->full(channel); });
    }

    // The library takes one heartbeat for each tick of its timer, after which it has acted on earlier messages.
    [[nodiscard]] bool ticks(int count) const {
        while (count > 0 && tell(heartbeat_message(0, 1e9, false), Channel::heartbeat)) --count;
        return count == 0;
    }

    std::string log() const { return test::slurp(directory / slot_file::stderr_text); }

    InitData data{.major_version = 8,
                  .client_pid = getpid(),
                  .checkpoint_period = 1e-6,
                  .device = {"opencl_cpu", 1, 1, 1, "", "", "Portable Computing Language", 0}};
    std::optional<SharedMemory> memory;
};

TEST_F(InSlot, ALostContextIsATemporaryExitAndTheTaskMovesOn) {
    EXPECT_EQ(test::run(task("opencl", "lose")).status, 0);
    EXPECT_THAT(log(), HasSubstr("(Portable Computing Language#1)"));
    EXPECT_THAT(read_temporary_exit(directory.path()).value().reason, HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_FALSE(read_finish_status(directory.path()));

    data.device = {};
    data.ncpus = 3;
    EXPECT_EQ(test::run(task("cpu")).status, 0);
    EXPECT_THAT(log(), HasSubstr("holdfast: computing with cpu on 3 threads (cpu)\n" + std::string(resumed)));
    EXPECT_EQ(read_finish_status(directory.path()), 0);
    EXPECT_LE(error_of("result_0"), 2e-6);
}

TEST_F(InSlot, ProgressAndCheckpointsReachTheClient) {
    // The library reads the CPU time at its timer's ticks, so a checkpoint before the first is at 0. Then try again.
    EXPECT_TRUE(eventually([&] {
        for (const char* name : {"waiting", "checkpoint.a", "checkpoint.b"}) std::filesystem::remove(directory / name);
        const test::Child child(task("opencl", "wait"));
        const auto read = [&] { return parse_status_message(memory->receive(Channel::status).value_or("")); };
        decltype(read()) status;
        const bool heard = reaches_the_wait() && eventually([&] {
                               status = read();
                               return status && status->fraction > 0;
                           });
        return heard && status->fraction < 1 && status->checkpoint_cpu > Seconds(0);
    }));
}

TEST_F(InSlot, NoCheckpointComesEarlyExceptOnQuit) {
    data.checkpoint_period = 3600;
    test::Child child(task("opencl", "wait"));
    ASSERT_TRUE(reaches_the_wait());
    EXPECT_FALSE(exists(directory / "checkpoint.a"));
    ASSERT_TRUE(tell(control_message::quit) && ticks(1));
    let_go();
    EXPECT_EQ(child.wait().status, 0);
    EXPECT_TRUE(exists(directory / "checkpoint.a"));
    EXPECT_FALSE(read_finish_status(directory.path()));
}

TEST_F(InSlot, ASuspendedTaskWaitsAndCanBeAborted) {
    test::Child child(task("opencl", "wait"));
    ASSERT_TRUE(reaches_the_wait());
    ASSERT_TRUE(tell(control_message::suspend) && ticks(1));
    let_go();
    ASSERT_TRUE(ticks(10));
    EXPECT_FALSE(exists(directory / "result_0"));
    ASSERT_TRUE(memory->send(Channel::control, control_message::abort));
    EXPECT_EQ(child.wait().status, 194);
}

TEST_F(InSlot, AWrongAnswerIsAnErrorAndNoResult) {
    EXPECT_EQ(test::run(task("opencl", "skip", "1")).status, 1);
    EXPECT_THAT(log(), HasSubstr("the known-answer test failed"));
    EXPECT_FALSE(exists(directory / "result_0"));
}

TEST_F(InSlot, TheStockFieldsFindACardAndAnUnsuitedOneIsAnError) {
    const test::FakeGpus gpus({{.slot = 0}, {.slot = 1}, test::amd_card(2)});
    data.device = {"NVIDIA", 1, 1, 1};
    test::Command stock = task("opencl", "refuse");
    stock.environment.merge(gpus.environment());
    EXPECT_EQ(test::run(stock).status, 1);
    EXPECT_THAT(log(), HasSubstr("computing with opencl on NVIDIA RTX A5000 (" + test::uuid_of(1) + ")"));
    EXPECT_THAT(log(), HasSubstr("CL_COMPILER_NOT_AVAILABLE"));
}

TEST_F(InSlot, AMissingDeviceIsWaitedForAndNotReplaced) {
    data.device.gpu_opencl_dev_index = 2;
    EXPECT_EQ(test::run(task("opencl")).status, 0);
    EXPECT_THAT(read_temporary_exit(directory.path()).value().reason, HasSubstr("does not show the device"));
    EXPECT_THAT(log(), Not(HasSubstr("computing with")));
}

}  // namespace
}  // namespace holdfast::runtime
