// What the parts of the engine share: the state, the ports, the log, and the means to save and to be woken.
#pragma once

#include <deque>

#include "client/core/engine/host/disk_usage.h"
#include "client/core/engine/indexed_state.h"
#include "client/core/engine/notices.h"
#include "client/core/engine/services.h"
#include "client/core/policy/disk_limits.h"
#include "client/core/policy/schedule/suspend_rules.h"
#include "client/core/ports/ports.h"

namespace holdfast {

class Context {
public:
    Context(const Ports& all_ports, State state, Settings first_settings);

    const Ports ports;
    IndexedState indexed;
    Settings settings;
    HostInfo host;
    std::map<TaskId, Run> runs;
    std::set<TaskId> preempted;
    double disk_room = 1;
    DiskState disk_state = DiskState::roomy;
    std::optional<DriverResetTrial> trial;
    std::set<TaskId> copying;
    std::set<ProjectId> uploads_stuck;
    Notices notices;
    std::deque<ReportedLately> reported_lately;
    std::optional<WebPreferences> web_preferences;
    bool quota_spent = false;
    const Now started;
    bool quitting = false;
    bool going_to_sleep = false;
    bool handing_back = false;        // it will quit once its tasks are aborted and reported
    bool first_look_pending = false;  // so it is not yet known whether the preferences let a task start
    SuspendReasons suspend_reasons;
    DiskUsage disk_usage{*this};

    Now now() const { return turn_ ? *turn_ : ports.clock.now(); }
    const State& state() const { return indexed.state(); }
    const Project& project(ProjectId id) const { return state().projects.at(id); }
    const AppVersion& version(VersionId id) const { return state().versions.at(id); }
    const Task& task(TaskId id) const { return state().tasks.at(id); }
    const Device& device(const DeviceId& id) const { return state().devices.at(id); }

    Snapshot snapshot() const;
    std::optional<Reason> network_stopped() const;

    // Something has changed: has everything looked at again on the next turn of the loop.
    void replan_now();

    // The same, for a change that no device is waiting for. It is saved and transfers go on at once, but on a host
    // with many tasks running, the rest may wait a moment for other changes.
    void replan_soon();

    bool is_replan_due() const { return replan_due_; }
    bool is_replan_wanted() const { return replan_wanted_; }

    // Time stands still during a turn, so that all parts agree on what is due.
    void begin_turn();
    void note_waits(NextWake& next_wake) const;  // the ends of temporary modes, and of a pause in starting tasks
    void end_turn(NextWake next_wake);

    // Record the intent, then act. After a failure nothing new starts, and the changes are kept for the next try.
    Status save(Survives survives);

    // Ends a user's command: if it was obeyed, that is on the disk before the user is told.
    Status saved(const Status& applied);

    // Has the save that ends this turn survive a power cut, and then does what could not be undone.
    void once_saved(std::function<void()> action);
    void save_turn(NextWake& next_wake);

    // No task is started for a while, because the system could not do what a start needs.
    void pause_starts(const Error& cause);

    void log(std::string text, Severity severity = Severity::info);
    void log(ProjectId id, std::string text, Severity severity = Severity::info);
    void record(Incident incident);  // fills in the time
    const std::deque<Message>& messages() const { return messages_; }

private:
    void write(std::string title, std::string text, Severity severity);

    std::optional<Now> turn_;
    bool replan_due_ = false;
    bool replan_wanted_ = false;
    std::optional<Reason> store_failing_;
    std::optional<Reason> slots_failing_;
    std::vector<std::function<void()>> after_save_;
    std::deque<Message> messages_;
};

}  // namespace holdfast
