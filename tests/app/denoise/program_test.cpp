// holdfast-denoise from the outside: files and folders, interruptions, and jobs split into units.
#include <gmock/gmock.h>

#include <csignal>

#include "api/base/text.h"
#include "api/channel/job_plan.h"
#include "app/denoise/frame.h"
#include "tests/app/denoise/png_files.h"
#include "tests/kernels/denoise/reference.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::denoise {
namespace {

using std::filesystem::exists;
using test::Settings;
using test::slurp;
using test::spit;
using testing::HasSubstr;

constexpr const char* resumed = "resumed from the checkpoint at ";

class DenoiseProgram : public testing::Test {
protected:
    test::Command command(const std::string& line, const Path& place = "") const {
        test::Command result{{test::program("holdfast-denoise")}, {{"POCL_MAX_PTHREAD_COUNT", "2"}}, directory / place};
        for (const std::string_view word : holdfast::split(line, ' ')) result.words.emplace_back(word);
        return result;
    }

    test::Ended run(const std::string& line, const Path& place = "") const { return test::run(command(line, place)); }

    void succeed(const std::string& line, const Path& place = "") const {
        const test::Ended ended = run(line, place);
        EXPECT_EQ(ended.status, 0) << line << ": " << ended.err;
    }

    // With 5 x 5 blocks the known-answer test makes three launches on two threads of PoCL.
    test::Command faulty(const std::string& line, const char* fault, int launch) const {
        test::Command result = command(line + " --backend opencl --checkpoint-period 0");
        result.environment.insert({{"LD_PRELOAD", test::test_program("faulty_opencl.so")},
                                   {"FAULT", fault},
                                   {"FAULT_AT", std::to_string(launch)}});
        return result;
    }

    void make(const Path& name, const Format& format, bool alpha = false) {
        const Format plane{format.width, format.height, 1, format.sample_bytes};
        const Image image{format,
                          test::noisy_picture(format, 10, ++seed),
                          alpha ? test::noisy_picture(plane, 50) : std::vector<std::byte>(),
                          {{"tEXt", std::string("Title\0", 6) + name.native()}}};
        spit(directory / name, encode_png(image).value());
    }

    Image image(const Path& name) const { return inspect_frame(directory / name, "").and_then(read_image).value(); }

    void expect_denoised(const Path& in, const Path& out, const Settings& settings = {}) const {
        const Image before = image(in);
        const Image after = image(out);
        ASSERT_EQ(after.format, before.format) << out;
        EXPECT_LE(test::worst_gap(settings, before.format, before.pixels, after.pixels, 100),
                  before.format.sample_bytes == 1 ? 0.51 : 0.8)
            << out;
        EXPECT_TRUE(after.alpha == before.alpha && after.notes == before.notes) << out;
    }

    // Splits the job, and runs its units as a project and its clients would. Returns how many there were.
    std::size_t run_units(const std::string& job, int parts) const {
        succeed(fmt::format("{} --split job --parts {}", job, parts));
        const JobPlan plan = read_job_plan(slurp(directory / "job/plan.xml")).value();
        for (const PlannedUnit& unit : plan.units) {
            const Path slot = Path("job/results") / unit.name;
            for (const UnitInput& input : unit.inputs) {
                spit(directory / slot / input.open_name, slurp(directory / "job" / input.file));
            }
            succeed(unit.command_line + " --backend cpu", slot);
            for (const UnitOutput& output : unit.outputs) {
                EXPECT_LE(static_cast<double>(file_size(directory / slot / output.open_name)), output.max_bytes);
            }
        }
        return plan.units.size();
    }

    std::ptrdiff_t files_in(const Path& folder) const {
        return std::distance(std::filesystem::directory_iterator(directory / folder), {});
    }

    test::TempDir directory;
    unsigned seed = 0;
};

TEST_F(DenoiseProgram, DenoisesAPictureAndPassesAlphaThrough) {
    make("in.png", {100, 40}, true);
    for (const std::string backend : {"cpu", "opencl"}) {
        succeed("in.png out.png --h 10 --backend " + backend);
        expect_denoised("in.png", "out.png");
    }
    succeed("in.png out.png --h 7.5 --search 011 --block 3 --backend cpu");
    expect_denoised("in.png", "out.png", {7.5, 11, 3});
    EXPECT_EQ(files_in(""), 2);
}

TEST_F(DenoiseProgram, DenoisesAFolderOfUnlikeFrames) {
    const std::vector<std::string> names{"a.png", "b.PNG", "c d.png", "e.png", "f.png", "g.png", "h.png", "i.png"};
    for (std::uint32_t i = 0; i < names.size(); ++i) {
        make("in/" + names[i], i == 2 ? Format{33, 50, 1, 2} : i == 3 ? Format{1, 1, 1} : Format{70, 35}, i % 2 == 0);
    }
    spit(directory / "in/notes.txt", "no picture");
    spit(directory / "in/._a.png", "no picture");
    for (const std::string flags : {"--threads=1", "--threads=4"}) {
        succeed("in/ new/out --h 10 --backend cpu --checkpoint-period 0 " + flags);
        for (const std::string& name : names) expect_denoised("in/" + name, "new/out/" + name);
        EXPECT_EQ(files_in("new/out"), names.size());
        std::filesystem::remove_all(directory / "new");
    }
}

TEST_F(DenoiseProgram, RefusesBadJobsAndKeepsTheOldOutput) {
    make("in.png", {30, 20});
    make("some/a.png", {30, 20});
    spit(directory / "some/b\x1b.png", slurp(directory / "in.png").substr(0, 200));
    spit(directory / "short.png", test::png_file({2, 2, 8, 0}, std::string(3, '\0')));
    spit(directory / "none/readme.txt", "");
    spit(directory / "out.png", "old");
    for (const auto& [line, message] : std::vector<std::pair<std::string, const char*>>{
             {"in.png out.png --h 10 --search 20", "--search must be odd"},
             {"in.png out.png --h 10 --block 4", "4 is even, so take 3 or 5"},
             {"in.png out.png --h 10 --block -3", "--block must be an odd number from 1 to 255, not -3"},
             {"in.png out.png --h 10 --search 4097", "from 1 to 4095"},
             {"in.png out.png --h 10 --block 5.5", "odd whole number"},
             {"in.png out.png --h 0", "--h must be a finite number above 0"},
             {"in.png out.png --h nan", "--h must be a finite number above 0"},
             {"in.png out.png", "--h is required"},
             {"gone.png out.png --h 10", "cannot open gone.png"},
             {"short.png out.png --h 10", "short.png is damaged: Not enough image data"},
             {"out.png in.png --h 10 --split job", "out.png is not a PNG file"},
             {"in.png ./in.png --h 10", "would overwrite the input"},
             {"in.png out.jpg --h 10", "must end in .png"},
             {"in.png gone/out.png --h 10", "cannot write gone/out.png"},
             {"in.png none --h 10", "is a folder, not a file"},
             {"some out.png --h 10", "so the output must be one too"},
             {"some some/ --h 10", "would overwrite the input"},
             {"some out --h 10", "some/b\\x1b.png is damaged: it is cut off"},
             {"none out --h 10", "holds no .png files"},
             {"in.png out.png --h 10 --join none", "cannot open none/manifest.bin"},
         }) {
        const test::Ended ended = run(line + " --backend cpu");
        EXPECT_NE(ended.status, 0) << line;
        EXPECT_THAT(ended.err, HasSubstr(message)) << line;
        EXPECT_EQ(slurp(directory / "out.png"), "old") << line;
        EXPECT_EQ(files_in(""), 5) << line;
    }
}

TEST_F(DenoiseProgram, RefusesADeviceThatComputesNothing) {
    make("in.png", {30, 20});
    const test::Ended ended = test::run(faulty("in.png out.png --h 10", "skip", 1));
    EXPECT_EQ(ended.status, 1);
    EXPECT_THAT(ended.err, HasSubstr("the known-answer test failed"));
    EXPECT_FALSE(exists(directory / "out.png"));
}

TEST_F(DenoiseProgram, AKilledRunResumesToTheSameBitsAndOnAnotherBackEnd) {
    make("in.png", {90, 700}, true);
    const std::string job = "in.png out.png --h 10";
    succeed(job + " --backend opencl");
    const std::string undisturbed = slurp(directory / "out.png");
    spit(directory / "out.png", "old");

    ASSERT_EQ(test::run(faulty(job, "kill", 5)).status, 128 + SIGKILL);
    EXPECT_EQ(slurp(directory / "out.png"), "old");
    const std::string checkpoint = slurp(directory / "out.png.checkpoint.a");
    EXPECT_GT(checkpoint.size(), 90U * 3 * 16);
    EXPECT_THAT(run("in.png out.png --h 11").err, HasSubstr("belongs to another job"));
    EXPECT_THAT(run(job + " --backend opencl").err, HasSubstr(resumed));
    EXPECT_TRUE(slurp(directory / "out.png") == undisturbed);

    spit(directory / "out.png.checkpoint.a", checkpoint);
    EXPECT_THAT(run(job + " --backend cpu").err, HasSubstr(resumed));
    expect_denoised("in.png", "out.png");

    spit(directory / "out.png.checkpoint.a", checkpoint.substr(0, 500));
    EXPECT_THAT(run(job + " --backend opencl").err, HasSubstr("is cut off; starting from the beginning"));
    EXPECT_TRUE(slurp(directory / "out.png") == undisturbed);
}

TEST_F(DenoiseProgram, AFolderResumesAfterALostDeviceAndRedoesMissingFrames) {
    for (int i = 0; i < 6; ++i) make(fmt::format("in/{}.png", i), {90, 30});
    succeed("in whole --h 10 --backend opencl");
    for (const bool remove_first : {false, true}) {
        std::filesystem::remove_all(directory / "out");
        ASSERT_EQ(test::run(faulty("in out --h 10", "lose", 7)).status, 75);
        const auto written = last_write_time(directory / "out/0.png");
        if (remove_first) std::filesystem::remove(directory / "out/0.png");
        EXPECT_THAT(run("in out --h 10 --backend opencl").err, HasSubstr(resumed));
        EXPECT_EQ(last_write_time(directory / "out/0.png") != written, remove_first);
        for (int i = 0; i < 6; ++i) {
            const std::string name = fmt::format("{}.png", i);
            EXPECT_TRUE(slurp(directory / "out" / name) == slurp(directory / "whole" / name)) << name;
        }
    }
}

TEST_F(DenoiseProgram, KeepsTheWorkIfTheOutputCannotBeWritten) {
    make("in.png", {90, 30});
    std::filesystem::create_directories(directory / "out.png.new~/in the way");
    EXPECT_THAT(run("in.png out.png --h 10 --backend cpu").err, HasSubstr("cannot write out.png"));
    EXPECT_GT(file_size(directory / "out.png.checkpoint.a"), 90U * 3 * 29);
    std::filesystem::remove_all(directory / "out.png.new~");
    EXPECT_THAT(run("in.png out.png --h 10 --backend cpu").err, HasSubstr(resumed));
    expect_denoised("in.png", "out.png");
}

TEST_F(DenoiseProgram, NoticesAFrameThatChangesMeanwhile) {
    for (int i = 0; i < 3; ++i) make(fmt::format("in/{}.png", i), {30, 10});
    test::Child child(faulty("in out --h 10", "wait", 1));
    ASSERT_TRUE(test::eventually([&] { return exists(directory / "waiting"); }));
    make("in/2.png", {300, 100});
    std::filesystem::remove(directory / "waiting");
    EXPECT_THAT(child.wait().err, HasSubstr("in/2.png changed after the job began"));
    expect_denoised("in/1.png", "out/1.png");
    EXPECT_FALSE(exists(directory / "out/2.png"));
}

TEST_F(DenoiseProgram, StripsJoinToTheSameBits) {
    make("in.png", {1300, 35}, true);
    const std::string settings = " --h 9.25 --search 39 --block 3";
    succeed("in.png whole.png --backend cpu" + settings);
    const std::string job = "in.png out.png" + settings;
    EXPECT_EQ(run_units(job, 100), 3U);
    std::filesystem::remove(directory / "in.png");
    EXPECT_THAT(run("in.png out.png --h 9 --join job").err, HasSubstr("belongs to another job"));
    EXPECT_EQ(run(job + " --join job").out, "Wrote out.png.\n");
    EXPECT_TRUE(slurp(directory / "out.png") == slurp(directory / "whole.png"));

    make("job/results/part_2/out_0.png", {1300, 5});
    EXPECT_THAT(run(job + " --join job").err, HasSubstr("part_2/out_0.png belongs to another job"));
    EXPECT_TRUE(slurp(directory / "out.png") == slurp(directory / "whole.png"));
}

TEST_F(DenoiseProgram, AFolderJoinsFromWholeFramesAndStrips) {
    for (int i = 0; i < 7; ++i) make(fmt::format("in/<{}>.png", i), i == 4 ? Format{300, 330, 1} : Format{120, 100});
    succeed("in whole --h 10 --backend cpu");
    EXPECT_EQ(run_units("in out --h 10", 4), 4U);

    const Path last = directory / "job/results/part_4/out_1.png";
    const std::string result = slurp(last);
    spit(last, result.substr(0, 99));
    EXPECT_THAT(run("in out --h 10 --join job").err, HasSubstr("out_1.png is damaged"));
    EXPECT_EQ(files_in("out"), 0);

    spit(last, result);
    EXPECT_EQ(run("in out --h 10 --join job").out, "Wrote 7 frames to out.\n");
    for (int i = 0; i < 7; ++i) {
        const std::string name = fmt::format("<{}>.png", i);
        EXPECT_TRUE(slurp(directory / "out" / name) == slurp(directory / "whole" / name)) << name;
    }
}

}  // namespace
}  // namespace holdfast::denoise
