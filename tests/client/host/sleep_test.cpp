// Sleep notices, from a mock logind on a private bus.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "client/host/machine.h"
#include "tests/client/host/until.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

constexpr const char* object = "/org/freedesktop/login1";
constexpr const char* manager = "org.freedesktop.login1.Manager";

struct Sleep : testing::Test, Machine::Listener {
    void SetUp() override { setenv("DBUS_SYSTEM_BUS_ADDRESS", address.c_str(), 1); }

    void going_to_sleep() override { heard += "sleep "; }
    void woke() override { heard += "wake "; }

    void start_logind() {
        spit(directory / "bus.conf",
             "<busconfig><listen>" + address +
                 "</listen><policy context=\"default\"><allow own=\"*\"/>"
                 "<allow send_destination=\"*\"/><allow receive_sender=\"*\"/></policy></busconfig>");
        daemon.emplace(
            Command{{"/usr/bin/dbus-daemon", "--nofork", "--print-address", "--config-file", directory / "bus.conf"}});
        ASSERT_TRUE(eventually([&] { return !daemon->out().empty() || !daemon->running(); }));
        sd_bus* opened = nullptr;
        ASSERT_GE(sd_bus_open_system(&opened), 0) << daemon->err();
        bus.reset(opened);
        ASSERT_GE(sd_bus_add_object(opened, nullptr, object, inhibit, this), 0);
        ASSERT_GE(sd_bus_request_name(opened, "org.freedesktop.login1", 0), 0);
    }

    static int inhibit(sd_bus_message* call, void* context, sd_bus_error* /*error*/) {
        Sleep& self = *static_cast<Sleep*>(context);
        std::array<const char*, 4> words{};
        std::array<int, 2> ends{};
        if (sd_bus_message_is_method_call(call, manager, "Inhibit") <= 0 || pipe2(ends.data(), O_CLOEXEC) != 0)
            return 0;
        sd_bus_message_read(call, "ssss", &words[0], &words[1], &words[2], &words[3]);
        self.requests += fmt::format("{}/{} ", words[0], words[3]);
        self.lock.reset(ends[0]);
        const Fd theirs(ends[1]);
        return sd_bus_reply_method_return(call, "h", theirs.get());
    }

    bool held() const {
        pollfd state{lock.get(), POLLIN, 0};
        return lock && poll(&state, 1, 0) == 0;
    }

    void announce(int going) { sd_bus_emit_signal(bus.get(), object, manager, "PrepareForSleep", "b", going); }

    bool serve_until(const std::function<bool()>& condition) {
        return until(loop, [&] {
            while (sd_bus_process(bus.get(), nullptr) > 0) {
            }
            return condition();
        });
    }

    TempDir directory;
    std::string address = "unix:path=" + (directory / "bus").string();
    std::optional<Child> daemon;
    std::unique_ptr<sd_bus, sd_bus* (*)(sd_bus*)> bus{nullptr, sd_bus_close_unref};
    Fd lock;
    std::string requests;
    std::string heard;
    Loop loop;
    std::unique_ptr<Machine> machine = make_machine(loop, true);
};

TEST_F(Sleep, IsDelayedUntilWeAreReadyEachTime) {
    ASSERT_NO_FATAL_FAILURE(start_logind());
    machine->listen(*this);
    ASSERT_TRUE(serve_until([&] { return requests == "sleep/delay "; }));
    announce(1);
    ASSERT_TRUE(serve_until([&] { return heard == "sleep "; }));
    EXPECT_TRUE(held());
    machine->ready_to_sleep();
    ASSERT_TRUE(serve_until([&] { return !held(); }));

    announce(0);
    ASSERT_TRUE(serve_until([&] { return requests == "sleep/delay sleep/delay "; }));
    announce(1);
    ASSERT_TRUE(serve_until([&] { return heard == "sleep wake sleep "; }));
    EXPECT_TRUE(held());

    daemon.reset();
    EXPECT_TRUE(until(loop, [&] { return !held(); }));
}

TEST_F(Sleep, WithoutABusNothingIsHeardAndTheRestWorks) {
    machine->listen(*this);
    machine->ready_to_sleep();
    EXPECT_TRUE(until(loop, [&] { return machine->describe().cpus > 0; }));
    EXPECT_EQ(heard, "");
}

}  // namespace
}  // namespace holdfast::test
