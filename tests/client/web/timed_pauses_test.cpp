// Suspensions that end by themselves.
#include "tests/client/web/fixture.h"

namespace holdfast::test {
namespace {

using testing::SizeIs;

// The fake only records commands, so its records are marked as suspended beforehand.
class TimedPause : public Api {
protected:
    TimedPause() { task().suspended = project().suspended = true; }

    Task& task() { return control.data.tasks.begin()->second; }
    Project& project() { return control.data.projects.begin()->second; }

    std::vector<Json> pauses() { return get("timed_pauses")["pauses"].items(); }

    void pass(Seconds time) {
        control.clock = {control.clock.mono + time, control.clock.wall + time};
        control.commands.clear();
        server->changed();
    }

    void restart() {
        server.reset();
        server = serve_api(loop, control, {directory, "sesame"}).value();
    }
};

TEST_F(TimedPause, EachEndsAtItsTimeThoughTheClientRestarts) {
    send("POST", "tasks/1/suspend", R"({"duration_seconds": 600})");
    send("POST", "projects/1/suspend", R"({"duration_seconds": 7200})");
    pass(Seconds(599));
    EXPECT_THAT(pauses(), SizeIs(2));
    EXPECT_THAT(control.commands, IsEmpty());
    pass(Seconds(2));
    EXPECT_THAT(pauses(), SizeIs(1));
    EXPECT_THAT(control.commands, ElementsAre("task 1 resume"));

    pass(Seconds(7000));
    restart();
    EXPECT_THAT(pauses(), IsEmpty());
    EXPECT_THAT(control.commands, ElementsAre("project 1 resume"));
}

TEST_F(TimedPause, AClockSetBackDoesNotLengthenIt) {
    send("POST", "tasks/1/suspend", R"({"duration_seconds": 600})");
    control.clock.wall -= Seconds(86400);
    restart();
    EXPECT_NEAR(pauses().at(0)["until"].number() - unix_seconds(control.clock.wall), 600, 1);
}

TEST_F(TimedPause, NeverEndsALaterSuspension) {
    send("POST", "tasks/1/suspend", R"({"duration_seconds": 600})");
    send("POST", "tasks/1/suspend");
    send("POST", "projects/1/suspend", R"({"duration_seconds": 600})");
    project().suspended = false;  // by another manager
    server->changed();
    EXPECT_THAT(pauses(), IsEmpty());
    project().suspended = true;
    pass(Seconds(601));
    restart();
    EXPECT_THAT(pauses(), IsEmpty());
    EXPECT_THAT(control.commands, IsEmpty());
}

TEST_F(TimedPause, IsRefusedIfItsEndCannotBeSaved) {
    spit(directory / "timed_pauses.json/in the way", "");
    EXPECT_THAT(complaint(409, "POST", "tasks/1/suspend", R"({"duration_seconds": 600})"),
                HasSubstr("timed_pauses.json"));
    EXPECT_THAT(control.commands, IsEmpty());
}

}  // namespace
}  // namespace holdfast::test
