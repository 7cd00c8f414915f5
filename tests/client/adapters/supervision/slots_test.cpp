#include "client/adapters/slots/slots.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <zlib.h>

#include <random>

#include "client/formats/protocol/crypto.h"
#include "client/io/loop/loop.h"
#include "client/io/loop/worker.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::string gunzip(const Path& path) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::string text(std::size_t{2} << 20, '\0');
    text.resize(gzread(file.get(), text.data(), static_cast<unsigned>(text.size())));
    return gzdirect(file.get()) ? "not compressed" : text;
}

class SlotFiles : public testing::Test {
protected:
    SlotFiles() {
        spit(project / "program", "code");
        spit(project / "table", "data");
    }

    Prepared prepare(bool fresh) {
        std::optional<Prepared> answer;
        workspace->prepare(plan, fresh, [&](const Prepared& prepared) { answer = prepared; });
        while (!answer) loop.run_once();
        return *answer;
    }

    Collected collect(CollectOptions options = {}) {
        std::optional<Result<Collected>> answer;
        workspace->collect(plan, options, [&](const Result<Collected>& collected) { answer = collected; });
        while (!answer) loop.run_once();
        return answer->value();
    }

    double measure() {
        std::optional<double> answer;
        workspace->measure(plan, [&](double bytes) { answer = bytes; });
        while (!answer) loop.run_once();
        return *answer;
    }

    TempDir data;
    Path project = data / "projects/p";
    Path slot = data / "slots/3";
    Loop loop;
    Worker worker{loop};
    std::vector<std::string> warnings;
    std::unique_ptr<Slots> workspace =
        make_slots(worker, data.path(), [this](const std::string& text) { warnings.push_back(text); });
    SlotPlan plan{
        .slot = 3,
        .project_directory = "p",
        .programs = {{{.file_name = "program", .main_program = true}, {.bytes = 4}}},
        .inputs = {{{"table", "data/table.dat"}}, {{.file_name = "table", .open_name = "copy", .copy = true}}},
        .outputs = {{{"result", "out"}}}};
};

TEST_F(SlotFiles, AreNotGivenAProgramThatHasChanged) {
    plan.programs[0].spec.md5 = md5_hex("code");
    EXPECT_THAT(prepare(true).missing, ElementsAre());
    spit(project / "other", "evil");
    fs::rename(project / "other", project / "program");
    EXPECT_THAT(prepare(true).missing, ElementsAre("program"));
}

TEST_F(SlotFiles, RotThatChangesNoDateIsFoundAfterAFailureAndARottenCopyIsMadeAgain) {
    const KeyPair keys = generate_key_pair().value();
    plan.code_sign_key = keys.public_key;
    plan.programs[0].spec.signature = sign(md5_hex("code"), keys.private_key).value();
    plan.programs[0].ref.copy = true;
    plan.inputs[0].spec.md5 = md5_hex("data");
    const auto verify = [&] {
        std::optional<std::vector<std::string>> answer;
        workspace->verify(plan, [&](const auto& damaged) { answer = damaged.value(); });
        while (!answer) loop.run_once();
        return *answer;
    };
    ASSERT_EQ(prepare(true).error, "");
    EXPECT_THAT(verify(), ElementsAre());
    spit(slot / "program", "c0de");
    spit(project / "table", "dat4");
    EXPECT_THAT(verify(), ElementsAre("program", "table"));
    ASSERT_EQ(prepare(false).error, "");
    EXPECT_EQ(slurp(slot / "program"), "code");
}

TEST_F(SlotFiles, GetLinkFilesAndRealCopies) {
    spit(slot / "checkpoint", "of another task");
    spit(project / "result", "old");
    ASSERT_EQ(prepare(true).error, "");
    EXPECT_EQ(slurp(slot / "data/table.dat"), "<soft_link>../../projects/p/table</soft_link>\n");
    EXPECT_EQ(slurp(slot / "out"), "<soft_link>../../projects/p/result</soft_link>\n");
    EXPECT_EQ(slurp(slot / "copy"), "data");
    EXPECT_EQ(fs::hard_link_count(slot / "copy"), 1U);
    EXPECT_EQ(status(project / "program").permissions(), fs::perms(0755));
    EXPECT_FALSE(exists(slot / "checkpoint") || exists(project / "result"));
}

TEST_F(SlotFiles, KeepTheirWorkOnRestart) {
    prepare(true);
    spit(slot / "copy", "changed");
    spit(slot / "out", "");
    spit(project / "result", "half");
    fs::remove_all(slot / "data");
    ASSERT_EQ(prepare(false).error, "");
    EXPECT_EQ(slurp(slot / "copy"), "changed");
    EXPECT_EQ(slurp(project / "result"), "half");
    EXPECT_THAT(slurp(slot / "out"), HasSubstr("soft_link"));
    EXPECT_TRUE(exists(slot / "data/table.dat"));
}

TEST_F(SlotFiles, APrefixCopiesInputsAndOutputsButNotPrograms) {
    plan.file_prefix = "shared";
    prepare(true);
    EXPECT_EQ(slurp(slot / "shared/data/table.dat"), "data");
    EXPECT_THAT(slurp(slot / "program"), HasSubstr("soft_link"));
    EXPECT_FALSE(exists(slot / "shared/out"));
    spit(slot / "shared/out", "abc");
    for (int repeat = 0; repeat < 2; ++repeat) {
        const Collected collected = collect();
        ASSERT_EQ(collected.outputs.size(), 1U);
        EXPECT_EQ(collected.outputs[0].md5, "900150983cd24fb0d6963f7d28e17f72");
        EXPECT_EQ(collected.outputs[0].bytes, 3);
    }
    EXPECT_EQ(slurp(project / "result"), "abc");
}

TEST_F(SlotFiles, MissingFilesAreNamedAndNothingIsTouched) {
    spit(project / "program", "cut");
    fs::remove(project / "table");
    spit(slot / "checkpoint", "");
    EXPECT_THAT(prepare(true).missing, ElementsAre("program", "table"));
    EXPECT_TRUE(exists(slot / "checkpoint"));
}

TEST_F(SlotFiles, NoNameOrLinkLeadsOutside) {
    spit(data / "outside/out", "secret");
    plan.outputs = {{{.file_name = "result", .open_name = "data/out", .copy = true}}, {{"linked"}}, {{"fifo"}}};
    prepare(true);
    fs::remove_all(slot / "data");
    fs::create_directory_symlink(data / "outside", slot / "data");
    fs::create_symlink(data / "outside/out", slot / "stderr.txt");
    fs::create_symlink(data / "outside/out", project / "linked");
    mkfifo((project / "fifo").c_str(), 0600);

    EXPECT_THAT(prepare(false).error, HasSubstr("data/table.dat"));
    workspace->note(3, "ours");
    const Collected collected = collect();
    EXPECT_EQ(collected.faults.size(), 3U);
    EXPECT_EQ(collected.stderr_text, "");
    workspace->clear(3);
    workspace->remove_file("p", "../../outside/out");
    workspace->remove_project("../outside");
    plan.inputs[0].ref.open_name = "../../outside/new";
    EXPECT_THAT(prepare(true).error, HasSubstr("leads out of its directory"));
    EXPECT_EQ(slurp(data / "outside/out"), "secret");
    EXPECT_EQ(std::distance(fs::directory_iterator(data / "outside"), {}), 1);
    EXPECT_EQ(warnings.size(), 3U);
}

TEST_F(SlotFiles, OutputsAreChecked) {
    plan.outputs = {{{"absent"}}, {{.file_name = "spare", .optional = true}}, {{"big"}, {.max_bytes = 3}}};
    spit(project / "big", "four");
    const Collected collected = collect();
    ASSERT_EQ(collected.faults.size(), 2U);
    EXPECT_EQ(collected.faults[0].code, exit_code::output_absent);
    EXPECT_EQ(collected.faults[1].code, exit_code::output_too_big);
    EXPECT_TRUE(collected.outputs.empty());
    EXPECT_TRUE(collect({.outputs = false}).faults.empty());
}

TEST_F(SlotFiles, AnOutputIsCompressedOnceWhereverThatWasInterrupted) {
    plan.outputs[0].spec = {.max_bytes = 5, .gzip_when_done = true};
    spit(project / "result", "plain");
    spit(project / ".result.packed~", "cut off");
    const std::string md5 = collect().outputs.at(0).md5;
    EXPECT_EQ(collect().outputs.at(0).md5, md5);

    fs::rename(project / "result", project / ".result.packed~");
    spit(project / "result", "plain");
    EXPECT_EQ(collect().outputs.at(0).md5, md5);
    EXPECT_EQ(gunzip(project / "result"), "plain");
}

TEST_F(SlotFiles, CompressesEmptyOutputsAndThoseOfManyBlocks) {
    plan.outputs[0].spec = {.gzip_when_done = true};
    std::minstd_rand random(std::random_device{}());
    std::string noise(1'000'000, '\0');
    for (char& byte : noise) byte = static_cast<char>(random());
    for (const std::string& bytes : {noise, std::string()}) {
        fs::remove_all(slot);
        spit(project / "result", bytes);
        ASSERT_EQ(collect().outputs.size(), 1U);
        EXPECT_TRUE(slurp(project / "result").starts_with("\x1f\x8b"));
        EXPECT_TRUE(gunzip(project / "result") == bytes) << bytes.size();
    }
}

TEST_F(SlotFiles, StderrIsCutToItsEndOrItsStart) {
    spit(slot / "stderr.txt", "first" + std::string(70000, '.') + "last");
    spit(slot / "deep/er/file", "12");
    spit(project / "result", "123");
    EXPECT_EQ(measure(), 70014);
    EXPECT_EQ(collect().stderr_text, std::string(63 * 1024 - 4, '.') + "last");
    EXPECT_THAT(collect({.stderr_head = true}).stderr_text, testing::StartsWith("first"));
}

TEST_F(SlotFiles, ANoteFollowsEarlierJobsAndPrecedesAnyStart) {
    std::string at_start;
    workspace->prepare(plan, true, [&](const Prepared&) { at_start = slurp(slot / "stderr.txt"); });
    workspace->note(3, "one");
    workspace->note(3, "two\nlines");
    EXPECT_EQ(collect().stderr_text, "one\ntwo\\x0alines\n");
    EXPECT_EQ(at_start, "one\ntwo\\x0alines\n");

    spit(slot / "stderr.txt", "unfinished");
    workspace->note(3, "three");
    EXPECT_EQ(slurp(slot / "stderr.txt"), "unfinished\nthree\n");
}

TEST_F(SlotFiles, AreClearedHoweverDeepOrReadOnly) {
    spit(slot / "locked/file", "");
    fs::permissions(slot / "locked", fs::perms::none);
    Fd level = open_file(slot, Open::read).value();
    for (int depth = 0; depth < 200; ++depth) {
        ASSERT_EQ(mkdirat(level.get(), "deep", 0755), 0);
        level = Fd(openat(level.get(), "deep", O_RDONLY));
    }
    workspace->clear(3);
    measure();
    EXPECT_TRUE(fs::is_empty(slot));
    EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(SlotFiles, FilesGoWithTheirPartsAndProjectsWithTheirFiles) {
    spit(project / ".parts/table", "da");
    workspace->remove_file("p", "table");
    workspace->remove_file("p", "never there");
    workspace->add_project("q");
    measure();
    EXPECT_FALSE(exists(project / "table") || exists(project / ".parts/table"));
    EXPECT_TRUE(is_directory(data / "projects/q"));
    workspace->remove_project("p");
    measure();
    EXPECT_FALSE(exists(project));
    EXPECT_THAT(warnings, testing::IsEmpty());
    EXPECT_GT(workspace->disk().total_bytes, workspace->disk().free_bytes);
}

}  // namespace
}  // namespace holdfast::test
