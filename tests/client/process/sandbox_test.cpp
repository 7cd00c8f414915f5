// What a task can and cannot reach, tried by scripts under the real supervisor.
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <fcntl.h>
#include <csignal>
#include <thread>

#include "api/base/lookup.h"
#include "client/process/task_sandbox.h"
#include "client/task/kernel_support.h"
#include "client/task/process_tree.h"
#include "tests/client/process/task_host.h"
#include "tests/fake_driver/fake_gpus.h"
#include "tests/support/child.h"

namespace holdfast::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Sandboxed : public testing::Test {
protected:
    void SetUp() override {
        if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
        host.settings.options.no_priority_change = true;
        host.view.environment["OUT"] = outside.path();
    }

    bool can(const std::string& command) {
        host.use_script("set -e\n" + command);
        last = host.run(1, "");
        EXPECT_EQ(last.how, ProcessEnd::How::exited) << last.detail;
        return last.code == 0;
    }

    // It must work without the sandbox, or its failure would show nothing.
    void expect_stopped(const std::string& command) {
        EXPECT_FALSE(can(command)) << command;
        EXPECT_TRUE(last.sandboxed);
        setting().sandbox = false;
        EXPECT_TRUE(can(command)) << command << ": " << last.stderr_tail;
        EXPECT_FALSE(last.sandboxed);
        setting().sandbox.reset();
    }

    ProjectSetting& setting() { return host.settings.own.projects.front(); }

    TempDir machine;
    TempDir outside;
    TaskHost host{machine};
    ProcessEnd last;
};

TEST_F(Sandboxed, ATaskHasItsOwnFilesTheSystemAndTemporarySpace) {
    EXPECT_TRUE(can(R"sh(P=../../projects/example.org
        mkdir -p a/b; echo x > a/b/f; mv a/b/f $P/f; ln $P/f g; : > g; rm -r a; mkfifo pipe; ls . $P /usr/bin /dev
        cp /bin/true mine; ./mine; cat /etc/passwd /proc/cpuinfo /sys/devices/system/cpu/online > /dev/null
        head -c1 /dev/urandom; sh -c 'echo name > /proc/self/comm'; echo text >> /dev/stderr
        rm $(mktemp -p /dev/shm); touch $HOME/h $XDG_CACHE_HOME/c $TMPDIR/t
        sleep 100 & kill $!; grep -q 'NoNewPrivs:.1' /proc/self/status)sh"))
        << last.stderr_tail;
    for (const char* name : {".home/h", ".home/.cache/c", ".tmp/1/t"}) {
        EXPECT_TRUE(exists(host.project_directory() / name)) << name;
    }
    host.prepare(1);
    EXPECT_FALSE(exists(host.project_directory() / ".tmp/1/t"));
}

TEST_F(Sandboxed, ItHasNothingOfTheClientsOtherTasksOrTheUsers) {
    for (const char* name : {"holdfast.db", "projects/other/file", "slots/2/file"}) spit(host.data / name, "secret");
    spit(outside / "file", "secret");
    host.view.environment["HOME"] = outside.path();
    for (const char* command : {"cat ../../holdfast.db", "ls ../..", "cat ../../projects/other/file", "cat ../2/file",
                                "cat $OUT/file", "touch ../../holdfast.xml", "ln ../../holdfast.db linked",
                                "ln -sf ../../holdfast.db soft; cat soft", "echo >> ../2/file", "rm ../2/file",
                                "cat /proc/$PPID/environ", "cat /proc/$PPID/cwd/../../holdfast.db", "ls $OUT/.."}) {
        expect_stopped(command);
    }
}

TEST_F(Sandboxed, ALibraryPathIsGrantedAroundWhatIsSecret) {
    spit(outside / "libdriver.so", "");
    spit(outside / "etc/password", "secret");
    spit(outside / "home/file", "secret");
    spit(host.data / "holdfast.db", "secret");
    spit(host.data / "libcudart.so.9", "");
    fs::create_symlink(outside / "etc/password", host.data / "gui_rpc_auth.cfg");
    fs::create_directory_symlink(host.data.path(), outside / "data");
    host.view.environment["HOME"] = outside / "home";
    host.view.environment["LD_LIBRARY_PATH"] = outside.path().native() + ":" + host.data.path().native();
    EXPECT_TRUE(can("cat $OUT/libdriver.so ../../libcudart.so.9")) << last.stderr_tail;
    for (const char* command :
         {"cat $OUT/etc/password", "cat $OUT/home/file", "cat $OUT/data/holdfast.db", "echo >> $OUT/libdriver.so"}) {
        expect_stopped(command);
    }
    fs::permissions(outside / "home", fs::perms(0500));  // as a task could
    expect_stopped("cat $OUT/home/file");
    fs::permissions(outside / "home", fs::perms(0700));
    host.view.environment["LD_LIBRARY_PATH"] = host.data.path().parent_path();
    expect_stopped("cat ../../holdfast.db");
}

TEST_F(Sandboxed, ALinkThatATaskLeavesOnAGrantedPathGrantsNothing) {
    spit(host.data / "holdfast.db", "secret");
    spit(outside / "lib/file", "secret");
    std::string shared = "/dev/shm/holdfast-test-XXXXXX";
    ASSERT_NE(mkdtemp(shared.data()), nullptr);
    host.view.environment["SHARED"] = shared;
    ASSERT_TRUE(
        can("ln -s $PWD/../../holdfast.db $SHARED/a; ln -s $OUT $SHARED/b"
            "; ln -s $OUT ../../projects/example.org/c"));
    host.view.environment["LD_LIBRARY_PATH"] = shared + "/a:" + shared + "/b/lib";
    setting().readable = {host.project_directory() / "c/lib"};
    setting().writable = {host.project_directory() / "c"};
    for (const char* command : {"cat ../../holdfast.db", "cat $OUT/lib/file", "touch $OUT/new"})
        expect_stopped(command);
    fs::remove_all(shared);

    // The user's own links are followed, but not on through a task's.
    const TempDir mine;
    fs::create_directory_symlink(host.project_directory() / "c", mine / "onward");
    fs::create_directory_symlink(".." / outside.path().filename() / "./lib/", mine / "direct");
    setting().readable = {mine / "onward"};
    expect_stopped("cat $OUT/lib/file");
    setting().readable = {mine / "direct"};
    EXPECT_TRUE(can("cat $OUT/lib/file")) << last.stderr_tail;
}

TEST_F(Sandboxed, NorDoesWhatItLeavesInThePlaceOfTheMpsDirectory) {
    spit(host.data / "holdfast.db", "secret");
    std::error_code taken;
    fs::create_symlink(host.data / "holdfast.db", "/tmp/nvidia-mps", taken);
    if (taken) GTEST_SKIP() << "/tmp/nvidia-mps is in use";
    expect_stopped("cat ../../holdfast.db");
    fs::remove("/tmp/nvidia-mps");
    if (!lies_within(host.data.path(), "/tmp")) return;  // tasks then have all of /tmp
    spit("/tmp/nvidia-mps/file", "of the user's own");
    expect_stopped("cat /tmp/nvidia-mps/file");
    fs::remove_all("/tmp/nvidia-mps");
}

TEST_F(Sandboxed, AProjectThatIsLinkedElsewhereIsHiddenFromOthers) {
    spit(outside / "other/file", "secret");
    spit(outside / "libdriver.so", "");
    fs::create_directories(host.data / "projects");
    fs::create_directory_symlink(outside / "other", host.data / "projects/other.org");
    host.view.environment["LD_LIBRARY_PATH"] = outside.path();
    EXPECT_TRUE(can("cat $OUT/libdriver.so")) << last.stderr_tail;
    expect_stopped("cat $OUT/other/file");
}

TEST_F(Sandboxed, VariablesThatLookSecretAreNotInherited) {
    for (const char* name :
         {"HOLDFAST_PASSWORD", "PGPASSWORD", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK"}) {
        host.view.environment[name] = "hush";
    }
    host.view.environment["https_proxy"] = "http://me:hush@proxy.test:3128/";
    host.view.environment["http_proxy"] = "http://proxy.test:3128/";
    host.view.environment["TOKENIZERS_PARALLELISM"] = "1";
    expect_stopped("env | grep hush");
    EXPECT_TRUE(can("test $http_proxy -a $TOKENIZERS_PARALLELISM"));
}

TEST_F(Sandboxed, ItCanSetNoLimitsButItsOwn) {
    const Child outsider({{"/bin/sleep", "1000"}});
    expect_stopped(fmt::format("prlimit --pid {} --cpu=1000", outsider.pid()));
    EXPECT_TRUE(can(fmt::format("prlimit --pid {} --cpu; ulimit -t 1000; test $(ulimit -t) = 1000", outsider.pid())))
        << last.stderr_tail;
}

TEST_F(Sandboxed, AProcessThatOutlivesItsTaskHasNothingOfTheNextInThatSlot) {
    // It waits to be told, and then says whether it could read the slot.
    const Path told = host.project_directory() / "told";
    const Path answer = host.project_directory() / "answer";
    host.use_script(
        fmt::format("mkfifo {0}; setsid sh -c 'cd /; : > {0}.ready; read x < {0}; cat {1}/secret > {2}.new; mv {2}.new "
                    "{2}' &\nsleep 1000",
                    told.native(), host.slot(1).native(), answer.native()));
    host.prepare(1);
    host.start(1, "");
    ASSERT_TRUE(eventually([&] { return exists(Path(told) += ".ready"); }));
    host.until([&] { return host.pids.contains(1); });
    kill(facts_of(host.pids.at(1)).value().parent, SIGKILL);
    host.wait_for_end(1);
    host.prepare(1);
    spit(host.slot(1) / "secret", "secret");
    ASSERT_TRUE(write_all(open_file(told, O_WRONLY).value(), "go\n"));
    ASSERT_TRUE(eventually([&] { return exists(answer); }));
    EXPECT_EQ(slurp(answer), "");
}

TEST_F(Sandboxed, TheSupervisorLoadsNoLibraryFromTheSlot) {
    host.use_script("true");
    host.prepare(1);
    spit(host.slot(1) / "libstdc++.so.6", "no library");
    const std::string before = variable("LD_LIBRARY_PATH");
    setenv("LD_LIBRARY_PATH", (before + ":").c_str(), 1);
    host.start(1, "");
    const ProcessEnd end = host.wait_for_end(1);
    before.empty() ? unsetenv("LD_LIBRARY_PATH") : setenv("LD_LIBRARY_PATH", before.c_str(), 1);
    EXPECT_EQ(end.how, ProcessEnd::How::exited) << end.detail;
}

TEST_F(Sandboxed, TheUserCanAddPathsForOneProject) {
    spit(outside / "read/file", "");
    spit(outside / "write/file", "");
    host.settings.own.projects.push_back({"http://other.org/", false, {outside.path()}});
    expect_stopped("cat $OUT/read/file");
    host.settings.own.projects.push_back({"https://EXAMPLE.org", {}, {outside / "read"}, {outside / "write"}});
    EXPECT_TRUE(can("cat $OUT/read/file; mv $OUT/write/file .; mkdir $OUT/write/new")) << last.stderr_tail;
    expect_stopped("echo >> $OUT/read/file");
}

TEST_F(Sandboxed, ItCannotSignalOrCallWhatIsOutside) {
    if (landlock_abi() < 6) GTEST_SKIP() << "this kernel cannot stop signals";
    expect_stopped("kill -0 $PPID");
    expect_stopped(fmt::format("kill -0 {}", getpid()));

    const std::string file = outside / "socket";
    for (const std::string& name : {std::string(1, '\0') + file, file}) {
        if (name == file && landlock_abi() < 9) continue;
        const Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        sockaddr_un address{.sun_family = AF_UNIX};
        name.copy(address.sun_path, sizeof address.sun_path - 1);
        const auto length = static_cast<socklen_t>(sizeof(sa_family_t) + name.size());
        ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
        ASSERT_EQ(listen(listener.get(), 5), 0);
        expect_stopped(fmt::format(
            R"(perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); connect(S, pack_sockaddr_un("{}{}")) or die $!')",
            name == file ? "" : "\\0", file));
    }
}

TEST_F(Sandboxed, ClearingTheMaskOpensNoOtherCard) {
    const FakeGpus gpus;
    for (const auto& [name, value] : gpus.environment()) host.view.environment[name] = value;
    host.view.environment["CUDA_VISIBLE_DEVICES"] = std::nullopt;
    host.view.denied_nodes = {gpus.root() / "dev/nvidia0"};
    EXPECT_EQ(host.run(1, "--steps 1 --quick-finish --card zero").code, 0);
    EXPECT_EQ(host.wait_for_event("done").card, uuid_of(1));
    expect_stopped("cat $HOLDFAST_DEVICE_ROOT/dev/nvidia0");
}

TEST_F(Sandboxed, AProgramThatIsOutsideIsRefusedByName) {
    setting().readable.clear();
    const ProcessEnd end = host.run(1, "");
    EXPECT_EQ(end.how, ProcessEnd::How::not_started);
    EXPECT_EQ(end.code, EACCES);
    EXPECT_TRUE(end.sandboxed);
}

TEST_F(Sandboxed, OnAKernelWithoutLandlockTasksRunAndTheUserIsTold) {
    spit(outside / "file", "");
    std::thread([this] {
        sock_filter code[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_landlock_create_ruleset, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        const sock_fprog filter{std::size(code), code};
        ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
        host.restart();
        EXPECT_TRUE(can("cat $OUT/file"));
    }).join();
    EXPECT_FALSE(last.sandboxed);
    EXPECT_THAT(host.warnings, testing::ElementsAre(HasSubstr("without a sandbox")));
}

}  // namespace
}  // namespace holdfast::test
