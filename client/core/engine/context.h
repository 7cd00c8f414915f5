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
    Ledger ledger;
    Settings settings;
    HostInfo host;
    std::map<TaskId, Run> runs;
    std::set<TaskId> gave_way;
    double disk_room = 1;
    DiskState disk_state = DiskState::roomy;
    std::optional<OutageTrial> trial;
    std::set<TaskId> copying;
    std::set<ProjectId> uploads_stuck;
    Noticeboard notices;
    std::deque<ReportedLately> reported_lately;
    std::optional<WebPreferences> web_preferences;
    bool quota_spent = false;
    const Now started;
    bool quitting = false;
    bool going_to_sleep = false;
    bool handing_back = false;        // it will quit once its tasks are aborted and reported
    bool first_look_pending = false;  // so it is not yet known whether the preferences let a task start
    Yielding yielding;
    DiskUsage disk_usage{*this};

    Now now() const { return turn_ ? *turn_ : ports.clock.now(); }
    const State& state() const { return ledger.state(); }
    const Project& project(ProjectId id) const { return state().projects.at(id); }
    const AppVersion& version(VersionId id) const { return state().versions.at(id); }
    const Task& task(TaskId id) const { return state().tasks.at(id); }
    const Device& device(const DeviceId& id) const { return state().devices.at(id); }

    Snapshot snapshot() const;
    std::optional<Reason> network_stopped() const;

    // Something has changed: has everything looked at again on the next turn of the loop.
    void poke();

    // The same, for a change that no device is waiting for. It is saved and transfers go on at once, but on a host
    // with many tasks running, the rest may wait a moment for other changes.
    void nudge();

    bool is_poked() const { return poked_; }
    bool is_nudged() const { return nudged_; }

    // Time stands still during a turn, so that all parts agree on what is due.
    void begin_turn();
    void note_waits(Agenda& agenda) const;  // the ends of temporary modes, and of a pause in starting tasks
    void end_turn(Agenda agenda);

    // Record the intent, then act. After a failure nothing new starts, and the changes are kept for the next try.
    Status save(Survives survives);

    // Ends a user's command: if it was obeyed, that is on the disk before the user is told.
    Status saved(const Status& obeyed);

    // Has the save that ends this turn survive a power cut, and then does what could not be undone.
    void once_saved(std::function<void()> action);
    void save_turn(Agenda& agenda);

    // No task is started for a while, because the system could not do what a start needs.
    void pause_starts(const Error& cause);

    void say(std::string text, Severity severity = Severity::info);
    void say(ProjectId id, std::string text, Severity severity = Severity::info);
    void record(Incident incident);  // fills in the time
    const std::deque<Message>& messages() const { return messages_; }

private:
    void write(std::string title, std::string text, Severity severity);

    std::optional<Now> turn_;
    bool poked_ = false;
    bool nudged_ = false;
    std::optional<Reason> store_failing_;
    std::optional<Reason> slots_failing_;
    std::vector<std::function<void()>> after_save_;
    std::deque<Message> messages_;
};

}  // namespace holdfast
