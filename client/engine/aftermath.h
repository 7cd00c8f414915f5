// Deals with the end of a run: collects a result, or finds out what went wrong and acts on the verdict.
#pragma once

#include "client/engine/fleet.h"
#include "client/engine/lifecycle.h"
#include "client/engine/numberings.h"
#include "client/policy/sandboxing.h"

namespace holdfast {

class Aftermath {
public:
    Aftermath(Context& context, Vigils& vigils, Fleet& fleet, Lifecycle& lifecycle);

    Numberings& numberings() { return numberings_; }

    void ended(Run& run, const ProcessEnd& end);

    // Ends a task without a result, whatever it is doing. One that has already finished is left to be reported.
    void give_up(TaskId id, Outcome outcome);

    // Keeps the version off the card for as long as it has this driver.
    void bar(const AppVersion& version, const DeviceId& card, const std::string& evidence);

    // Puts a restart or a move on record: in the log, the history, and the stderr that the project receives.
    void note(const Run& run, const std::string& happened, const std::string& done);

    void step(Agenda& agenda);

private:
    // A project's sandbox settings, and since when they have been so.
    struct Sandboxing {
        SandboxChoice choice;
        MonoTime since;
    };

    void decide(Run& run, const Ending& ending, std::optional<ProbeResult> probe, const std::string& denial);
    void hold_for_sandbox(Run& run, const Ending& ending, const std::string& denial);
    void follow_sandbox_settings();
    void requeue(Run& run, Seconds delay, const std::string& cause);
    void collect(Run& run, const std::optional<Outcome>& failure);
    void collected(Run& run, Outcome outcome, const Collected& found);
    void keep_score(const Run& run, bool succeeded);

    Context& context_;
    Vigils& vigils_;
    Fleet& fleet_;
    Lifecycle& lifecycle_;
    Numberings numberings_{context_, vigils_};
    std::map<TaskId, MonoTime> collect_again_;
    std::map<ProjectId, Sandboxing> sandboxings_;
};

}  // namespace holdfast
