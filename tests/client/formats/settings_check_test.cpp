// app_info.xml, and the sentences on what a file does.
#include "client/formats/settings/check.h"

#include <gmock/gmock.h>

#include "tests/client/formats/samples.h"

namespace holdfast {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::string problems_of(const SettingsReading& reading) {
    std::string all;
    for (const SettingsProblem& problem : reading.problems) all += describe(problem) + "\n";
    return all;
}

std::string with(std::string text, const std::string& old, const std::string& replacement) {
    return text.replace(text.find(old), old.size(), replacement);
}

OnDisk only_sieve(const std::string& name) {
    return name == "sieve_gpu" ? OnDisk::executable : name == "notes" ? OnDisk::plain : OnDisk::absent;
}

TEST(AppInfo, AsPeopleWriteIt) {
    for (const auto& [name, warning] : std::vector<std::pair<std::string, std::string>>{
             {"type-cuda", ""}, {"close-without-slash", "<app_version>"}, {"no-api-version", "no <api_version>"}}) {
        SCOPED_TRACE(name);
        AppInfo info;
        const std::string said = problems_of(read_app_info(sample("ai-" + name + "/app_info.xml"), info, only_sieve));
        EXPECT_EQ(said.empty(), warning.empty()) << said;
        EXPECT_THAT(said, HasSubstr(warning));
        ASSERT_EQ(info.versions.size(), 1U);
        const auto& [spec, defect] = info.versions[0];
        EXPECT_EQ(defect, "");
        EXPECT_TRUE((spec.key == VersionKey{"sieve", "", 100, "gpu"}));
        EXPECT_TRUE((spec.usage == Usage{0.3, "NVIDIA", 0.5}));
        EXPECT_TRUE((spec.files == std::vector<FileRef>{{.file_name = "sieve_gpu", .main_program = true}}));
    }
}

TEST(AppInfo, ASlipThatCouldMakeTasksFailHoldsItsVersion) {
    const std::string good = sample("ai-type-cuda/app_info.xml");
    const std::string ref = "<file_name>sieve_gpu";
    for (const auto& [text, warning] : std::vector<std::pair<std::string, std::string>>{
             {with(with(good, "<coproc>", "<coprocs>"), "</coproc>", "</coprocs>"), "Did you mean <coproc>?"},
             {with(good, "0.5", "half"), "\"half\" is not a number"},
             {with(good, "<type>CUDA</type>", ""), "has no <type>"},
             {with(good, "<main_program/>", ""), "<main_program/>"},
             {with(good, ref, "<file_name>seive_gpu"), "line 20: No <file_info> is named \"seive_gpu\". Did you mean"},
             {with(good, ref, "<file_name>notes"), "is not executable"},
             {with(good, ref, "<file_name>../sieve_gpu"), "is not a name inside"},
             {good.substr(0, good.find("</app_version>")), "the file ends inside"}}) {
        SCOPED_TRACE(warning);
        AppInfo info;
        EXPECT_THAT(problems_of(read_app_info(text, info, only_sieve)), HasSubstr(warning));
        ASSERT_EQ(info.versions.size(), 1U);
        EXPECT_NE(info.versions[0].defect, "");
        EXPECT_EQ(info.files.at(0).name, "sieve_gpu");
    }
}

TEST(AppInfo, HarmlessSlipsAreNamedAndTheVersionRuns) {
    const std::string good = sample("ai-type-cuda/app_info.xml");
    for (const auto& [text, warning] : std::vector<std::pair<std::string, std::string>>{
             {with(good, "<name>sieve<", "<name>Sieve<"), "No <app> is named \"sieve\". Did you mean \"Sieve\"?"},
             {with(good, "<coproc>", "<comment>mine</comment><coproc>"), "<comment> is skipped"},
             {with(good, "<executable/>", "<url>http://127.0.0.1/x</url>"), "nothing in this file is downloaded"},
             {good + good, "an earlier one has the same"}}) {
        AppInfo info;
        EXPECT_THAT(problems_of(read_app_info(text, info, only_sieve)), HasSubstr(warning));
        ASSERT_EQ(info.versions.size(), 1U);
        EXPECT_EQ(info.versions[0].defect, "") << warning;
    }
}

std::vector<std::string> effects(const std::string& folder, const std::string& name) {
    return check_settings(name, sample(folder + "/" + name)).value().effects;
}

TEST(Effects, AreToldInSentences) {
    EXPECT_THAT(check_settings("global_prefs_override.xml",
                               "<global_preferences><host_venue>work</host_venue>"
                               "<cpu_scheduling_period_minutes>5</cpu_scheduling_period_minutes></global_preferences>",
                               {})
                    ->effects,
                ElementsAre("Projects take turns every 5 minutes.", "The preferences for the location work apply."));
    EXPECT_THAT(effects("ac-gpu-usage-only", "app_config.xml"), ElementsAre("sieve: 2 tasks at once on each card."));
    EXPECT_THAT(effects("ac-leading-dot", "app_config.xml"), Contains("sieve: 3 tasks at once on each card."));
    EXPECT_THAT(effects("ac-zero-limits", "app_config.xml"), ElementsAre("It changes nothing."));
    EXPECT_THAT(effects("ai-type-cuda", "app_info.xml"), Contains("sieve 1.00 (gpu): runs sieve_gpu on NVIDIA cards."));
    EXPECT_THAT(effects("cc-exclude-type-cuda", "cc_config.xml"),
                ElementsAre("Also use cards that are weaker than their vendor's best.",
                            "Tasks of https://alpha.example/boinc/ never run on NVIDIA card 0."));
    EXPECT_THAT(effects("prefs-stray-brackets", "global_prefs_override.xml"),
                Contains("On Tuesdays computing is allowed from 21:00 to 23:30 only."));
    const std::string sixth = "<holdfast><device><id>ATI 0</id><gpu_usage>0.166667</gpu_usage></device></holdfast>";
    EXPECT_THAT(check_settings("holdfast.xml", sixth).value().effects, ElementsAre("6 tasks at once on ATI 0."));
    EXPECT_FALSE(check_settings("notes.xml", sixth));
    EXPECT_EQ(settings_name_for(sixth), "holdfast.xml");
}

TEST(Effects, AnUnknownApplicationIsNamedAndItsBlockKept) {
    const std::string file = sample("ac-unknown-app/app_config.xml");
    const SettingsCheck check = check_settings("app_config.xml", file, {.apps = {"sieve", "fold"}}).value();
    EXPECT_THAT(problems_of(check.reading), HasSubstr("line 2: No application \"retired_search\""));
    EXPECT_EQ(check.reading.problems.size(), 1U);
    EXPECT_EQ(check.effects.size(), 2U);
}

}  // namespace
}  // namespace holdfast
