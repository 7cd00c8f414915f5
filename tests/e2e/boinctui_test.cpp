// Debian's boinctui in a terminal, which tmux provides and reads back.
#include "api/base/text.h"
#include "tests/e2e/fixture.h"
#include "tests/e2e/test_site.h"

namespace holdfast::test {
namespace {

class Boinctui : public EndToEnd {
protected:
    void TearDown() override {
        if (HasFailure()) std::puts(screen().c_str());
        tmux({"kill-server"});  // the one on this test's own socket
        EndToEnd::TearDown();
    }

    Ended tmux(const std::vector<std::string>& words) const {
        Command command{{"tmux", "-u", "-f", "/dev/null", "-S", home / "tmux"},
                        {{"HOME", home.path()}, {"LC_ALL", "C.UTF-8"}}};
        command.words.insert(command.words.end(), words.begin(), words.end());
        return run(command);
    }

    std::string screen() const { return tmux({"capture-pane", "-p"}).out; }
    bool shows(const std::string& pattern) const {
        return eventually([&] { return testing::Value(screen(), testing::ContainsRegex(pattern)); });
    }

    TempDir home;
};

TEST_F(Boinctui, ShowsRunningGpuTasksAndSuspendsOne) {
    project.add({.command_line = gated("--card init_data"), .tasks = 3});
    project.edit_replies(web_site(project.url()));
    client.attach(project);
    ASSERT_TRUE(client.eventually_has(2, "start"));
    const std::string password(trim(slurp(client.directory() / "gui_rpc_auth.cfg")));
    const Ended started = tmux({"new-session", "-d", "-x", "170", "-y", "70", "boinctui",
                                fmt::format("--boinchost=127.0.0.1:{}", client.gui_rpc_port()), "--pwd=" + password});
    ASSERT_EQ(started.status, 0) << started.err;

    ASSERT_TRUE(shows("Configuration"));  // it opens this at its first start
    ASSERT_EQ(tmux({"send-keys", "Escape"}).status, 0);
    ASSERT_TRUE(eventually([&] { return !contains(screen(), "Configuration"); }));
    ASSERT_TRUE(shows("Run[^\n]*app_0"));
    ASSERT_TRUE(shows("Run[^\n]*app_1"));
    EXPECT_TRUE(shows("Upgrade your <driver> ?& enjoy"));
    EXPECT_TRUE(shows("1234"));  // credit, from get_statistics
    ASSERT_EQ(tmux({"send-keys", "Down", "s"}).status, 0);
    ASSERT_TRUE(client.eventually_has(3, "start"));  // the third task gets the card
    ASSERT_TRUE(shows("GSusp[^\n]*app_"));
    ASSERT_EQ(tmux({"send-keys", "r"}).status, 0);
    open_gate();
    EXPECT_EQ(valid_results(), 3);
}

}  // namespace
}  // namespace holdfast::test
