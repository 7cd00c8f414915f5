// Scripts under the real supervisor, in each kind of sandbox that a host can get.
#pragma once

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "api/os/lookup.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "tests/client/adapters/supervision/task_host.h"
#include "tests/support/child.h"

namespace holdfast::test {

struct SandboxMode {
    const char* name;
    SandboxLimits limits;
    bool as_root = false;
    bool under_tmp = false;  // where the data directory lies
    bool closed = false;     // to other users, as /root is
};

inline void PrintTo(const SandboxMode& mode, std::ostream* out) {
    *out << mode.name;
}

inline constexpr SandboxMode all_sandbox_modes[] = {
    {"Namespaces", {}},
    {"NamespacesOnLinux61", {true, 2}},
    {"NamespacesUnderTmp", {}, false, true},
    {"Fallback", {false}},
    {"FallbackOnLinux61", {false, 2}},
    {"FallbackUnderTmp", {false}, false, true},
    {"RootWithNamespaces", {}, true, false, true},
    {"RootWithFallback", {false, 2}, true},
    {"RootWithFallbackInItsHome", {false, 2}, true, false, true},
};

// While it lives, the test has the user and the temporary directory that the mode asks for.
class TestUser {
public:
    explicit TestUser(const SandboxMode& mode) : tmpdir_(variable("TMPDIR")) {
        namespace fs = std::filesystem;
        Path place = mode.under_tmp ? "/tmp" : test_program("");
        for (Path above = place; above != "/"; above = above.parent_path()) {
            if ((fs::status(above).permissions() & fs::perms::others_exec) == fs::perms::none) place = "/var/tmp";
        }
        setenv("TMPDIR", place.c_str(), 1);
        top_.emplace();
        fs::permissions(top_->path(), fs::perms(mode.closed ? 0700 : 0755));
        fs::copy_file(program("holdfast-task"), *top_ / "holdfast-task");
        fs::copy_file(test_program("test-app"), *top_ / "test-app");
        setenv("TMPDIR", top_->path().c_str(), 1);
        left_root_ = !mode.as_root && geteuid() == 0 && chown(top_->path().c_str(), plain_user, plain_user) == 0 &&
                     setresgid(plain_user, plain_user, 0) == 0 && setresuid(plain_user, plain_user, 0) == 0;
        prctl(PR_SET_DUMPABLE, 1);
    }
    TestUser(const TestUser&) = delete;
    TestUser& operator=(const TestUser&) = delete;
    ~TestUser() {
        if (left_root_ && (setresuid(0, 0, 0) != 0 || setresgid(0, 0, 0) != 0)) std::abort();
        tmpdir_.empty() ? unsetenv("TMPDIR") : setenv("TMPDIR", tmpdir_.c_str(), 1);
    }

    Path top() const { return top_ ? top_->path() : Path(); }

private:
    static constexpr uid_t plain_user = 64321;

    std::string tmpdir_;
    std::optional<TempDir> top_;
    bool left_root_ = false;
};

class Sandboxed : public testing::TestWithParam<SandboxMode> {
protected:
    void SetUp() override {
        if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
        if (GetParam().as_root && geteuid() != 0) GTEST_SKIP() << "it needs root";
        host.settings.options.no_priority_change = true;
        host.settings.own.writable.clear();
        host.settings.own.variables.clear();
        setting().readable.clear();
        host.view.environment["OUT"] = outside.path();
        host.view.environment["P"] = "../../projects/example.org";
        std::filesystem::permissions(outside.path(), std::filesystem::perms(0755));
        const bool got_namespaces = can("test $PPID = 1");
        if (GetParam().limits.namespaces && !got_namespaces && !host_allows_namespaces())
            GTEST_SKIP() << "this host allows no namespaces";
        ASSERT_EQ(got_namespaces, GetParam().limits.namespaces) << last.stderr_tail;
    }

    static bool host_allows_namespaces() {
        return run({{"/usr/bin/unshare", geteuid() == 0 ? "-pf" : "-Urpf", "--mount-proc", "true"}}).status == 0;
    }

    bool can(const std::string& command) {
        host.use_script("set -e\n" + command);
        last = host.run(1, "");
        EXPECT_EQ(last.how, ProcessEnd::How::exited) << last.detail;
        return last.code == 0;
    }

    bool can_unconfined(const std::string& command) {
        setting().sandbox = false;
        const bool done = can(command);
        EXPECT_FALSE(last.sandboxed);
        setting().sandbox.reset();
        return done;
    }

    // It must work without the sandbox, or its failure would show nothing.
    void expect_stopped(const std::string& command) {
        EXPECT_FALSE(can(command)) << command;
        EXPECT_TRUE(last.sandboxed);
        EXPECT_TRUE(can_unconfined(command)) << command << ": " << last.stderr_tail;
    }

    // For what may seem to work inside, on a private copy.
    void expect_no_effect(const std::string& command, const std::function<std::string()>& look) {
        const std::string before = look();
        can(command);
        EXPECT_EQ(look(), before) << command;
        EXPECT_TRUE(can_unconfined(command)) << command << ": " << last.stderr_tail;
        EXPECT_NE(look(), before) << command;
    }

    static std::string python(const std::string& code) { return "/usr/bin/python3 -B - <<'END'\n" + code + "\nEND"; }

    ProjectSetting& setting() { return host.settings.own.projects.front(); }

    TestUser test_user{GetParam()};
    TempDir machine;
    TempDir outside;
    TaskHost host{machine, {.helper_directory = test_user.top(), .sandbox_limits = GetParam().limits}};
    ProcessEnd last;
};

}  // namespace holdfast::test
