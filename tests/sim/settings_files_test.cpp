// The engine under the real reader of settings files, while an editor is writing them.
#include "client/adapters/settings/settings_files.h"

#include "tests/sim/scenario.h"
#include "tests/support/places.h"

namespace holdfast::sim {
namespace {

using EditedSettings = Scenario;

TEST_F(EditedSettings, AnExcludedCardStaysIdleWhereverTheFileIsCutAndAcrossRestarts) {
    const std::string whole =
        "<!-- mine -->\n<cc_config>\n<options>\n<ncpus>2</ncpus>\n<exclude_gpu>\n"
        "<url>http://project.test/</url>\n<device_num>1</device_num>\n</exclude_gpu>\n"
        "</options>\n</cc_config>\n";
    const test::TempDir data;
    Loop loop;
    const Settings base = settings;
    std::optional<SettingsFiles> files;
    const auto start = [&] {
        files.emplace(loop, data.path(), base, [](const Settings&, const std::vector<SettingsProblem>&) {});
        settings = files->settings();
        start_client();
    };
    test::spit(data / "cc_config.xml", whole);
    add_site({{.tasks = 100}});
    start();
    for (std::size_t length = 0; length < whole.size(); ++length) {
        test::spit(data / "cc_config.xml", whole.substr(0, length));
        files->reload();
        client().configure(settings = files->settings());
        if (length % 5 == 0) {
            kill_client();
            start();
        }
        run_for(15s);
        ASSERT_EQ(stints_on(1), 0) << whole.substr(0, length);
    }
    EXPECT_GT(stints_on(0), 0);

    test::spit(data / "cc_config.xml", "<cc_config></cc_config>");
    files->reload();
    client().configure(settings = files->settings());
    EXPECT_TRUE(run_until([&] { return stints_on(1) > 0; }));
}

}  // namespace
}  // namespace holdfast::sim
