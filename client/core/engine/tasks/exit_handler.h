// Deals with the end of a run: collects a result, or finds out what went wrong and acts on the verdict.
#pragma once

#include "client/core/engine/devices/device_health.h"
#include "client/core/engine/devices/device_numbering.h"
#include "client/core/engine/devices/driver_reset_trials.h"
#include "client/core/engine/devices/version_stats.h"
#include "client/core/engine/tasks/task_lifecycle.h"
#include "client/core/policy/sandbox_settings.h"

namespace holdfast {

class ExitHandler {
public:
    ExitHandler(Context& context, ActiveTasks& active_tasks, DeviceHealth& device_health, TaskLifecycle& lifecycle);

    DeviceNumbering& numberings() { return numberings_; }
    VersionStats& scores() { return scores_; }
    DriverResetTrials& trials() { return trials_; }

    void ended(Run& run, const ProcessEnd& end);

    // Ends a task without a result, whatever it is doing. One that has already finished is left to be reported.
    void give_up(TaskId id, Outcome outcome);

    // Takes a measurement of its files, and gives it up if they exceed its bound. Returns whether they do.
    bool measured(Run& run, double disk_bytes);

    // Puts a restart or a move on record: in the log, the history, and the stderr that the project receives.
    void note(const Run& run, const std::string& happened, const std::string& done);

    void step(NextWake& next_wake);

private:
    // A project's sandbox settings, and since when they have been so.
    struct Sandboxing {
        SandboxChoice choice;
        MonoTime since;
    };

    FailureFacts facts_of(const Run& run);
    void examine(Run& run, const Ending& ending);
    void decide(Run& run, const Ending& ending, std::optional<ProbeResult> probe);
    void carry_out(Run& run, const Ending& ending, const FailureFacts& known, const Verdict& verdict);
    void hold_for_sandbox(const AppVersion& version, const std::string& denial);
    void follow_sandbox_settings();
    void requeue(Run& run, Seconds delay, const std::string& cause);
    void collect(Run& run, const std::optional<Outcome>& failure);
    void check_after_bad_output(Run& run, const Collected& found);
    void collected(Run& run, Outcome outcome, const Collected& found);

    Context& context_;
    ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
    TaskLifecycle& lifecycle_;
    DeviceNumbering numberings_{context_, active_tasks_};
    VersionStats scores_{context_, active_tasks_};
    DriverResetTrials trials_{context_, device_health_};
    std::map<TaskId, MonoTime> collect_again_;
    std::map<TaskId, int> last_errors_;  // exit statuses
    std::map<ProjectId, Sandboxing> sandboxings_;
};

}  // namespace holdfast
