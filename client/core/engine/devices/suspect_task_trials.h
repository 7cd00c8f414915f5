// When driver resets keep coming, this finds out whether a task causes them, one suspect at a time, by the rules
// of policy/recovery/suspect_task_trials.h.
#pragma once

#include "client/core/engine/devices/device_health.h"
#include "client/core/policy/recovery/suspect_task_trials.h"

namespace holdfast {

struct SuspectTaskTrialsDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    const ActiveTasks& active_tasks_;
    DeviceHealth& device_health_;
};

class SuspectTaskTrials : private SuspectTaskTrialsDeps {
public:
    explicit SuspectTaskTrials(const SuspectTaskTrialsDeps& deps) : SuspectTaskTrialsDeps(deps) {}

    const DriverResetTrial* current() const { return trial_ ? &*trial_ : nullptr; }

    // For a task that the plan would start. False if it has to wait for a trial, its own or another's.
    bool admit(const Task& task);

    // For a run that has ended in a driver fault.
    TrialRecord conclude(TaskId task);

    void step(NextWake& next_wake);  // before the plan

private:
    const Resource& resource_of(const Task& task) const { return state_.version(task.version).spec.usage.resource; }
    void begin(const Task& task, Seconds quiet);
    void watch_quiet(const Task& task);
    void clear_all(const Resource& resource);
    void end();

    std::optional<DriverResetTrial> trial_;
    std::map<TaskId, Seconds> quiet_seen_;  // suspects that may start; 0 if another task's outage spoilt the trial
    MonoTime began_;
    MonoTime ends_;
    bool cards_were_idle_ = false;
};

}  // namespace holdfast
