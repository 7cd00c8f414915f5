// Owns the record of every run, and is the only part that changes a run's phase. model/active_task.h has the phases.
#pragma once

#include "client/core/engine/engine_clock.h"
#include "client/core/engine/indexed_state.h"
#include "client/core/ports/processes.h"

namespace holdfast {

struct ActiveTasksDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    Processes& processes_;
};

class ActiveTasks : private ActiveTasksDeps {
public:
    explicit ActiveTasks(const ActiveTasksDeps& deps) : ActiveTasksDeps(deps) {}

    using Runs = std::map<TaskId, ActiveTask>;

    const Runs& all() const { return runs_; }
    Runs::iterator begin() { return runs_.begin(); }
    Runs::iterator end() { return runs_.end(); }
    Runs::const_iterator begin() const { return runs_.begin(); }
    Runs::const_iterator end() const { return runs_.end(); }
    bool empty() const { return runs_.empty(); }
    bool contains(TaskId task) const { return runs_.contains(task); }
    ActiveTask& at(TaskId task) { return runs_.at(task); }

    // Whether the computer has slept since the run began.
    bool has_slept(const ActiveTask& run) const { return clock_.time_asleep() - run.asleep_before >= 1s; }

    // The three ways in which a record begins.
    void prepare(TaskId task, Usage usage, std::vector<Claim> claims);
    void adopt(TaskId task, Usage usage, std::vector<Claim> claims);  // an earlier client left it running
    ActiveTask& collect_only(TaskId task) { return open(task, Phase::judging, {}, {}); }  // given up between runs

    // The changes of phase, in the order of a run's life.
    void start(ActiveTask& run, const Launch& launch);
    void started(ActiveTask& run, int pid);
    void pause(ActiveTask& run, Reason reason);
    void resume(ActiveTask& run);  // for a new time slice
    // Sends quit, abort or kill, and sees that what does not obey is killed. The end will be no one's fault.
    void stop(ActiveTask& run, Order order, std::optional<Reason> reason = std::nullopt);
    void hand_over_cards(ActiveTask& run);
    void take_back_cards(ActiveTask& run);
    void exited(ActiveTask& run) { set_phase(run, Phase::judging); }
    void close(TaskId task);  // charges the project for it

    void apply_cpu_limit(NextWake& next_wake);  // in cpu_throttle.cpp
    void set_usage(ActiveTask& run, const Usage& usage, const std::vector<Claim>& claims);

    // Tasks that were stopped for another, and wait for a time slice. This outlasts their runs.
    const std::set<TaskId>& preempted() const { return preempted_; }
    void mark_preempted(TaskId task) { preempted_.insert(task); }
    void prune_preempted();

    // No task is started for a while, because the system could not do what a start needs.
    void pause_starts(const Error& cause);
    const std::optional<Reason>& start_failure() const { return start_failure_; }  // it counts until its time is up

    // Wraps the answer to a question about a run, so that it is dropped if that run is over.
    template <class T, class Action>
    Callback<T> unless_closed(const ActiveTask& run, const Action& action) {
        return [this, task = run.task, serial = run.serial, action](const T& value) {
            const auto same = runs_.find(task);
            if (same != runs_.end() && same->second.serial == serial) action(same->second, value);
        };
    }

    // The same, with a new plan after it.
    template <class T, class Action>
    Callback<T> then_replan(const ActiveTask& run, const Action& action) {
        return unless_closed<T>(run, [this, action](ActiveTask& same, const T& value) {
            action(same, value);
            clock_.replan_now();
        });
    }

private:
    ActiveTask& open(TaskId task, Phase phase, Usage usage, std::vector<Claim> claims);
    void set_phase(ActiveTask& run, Phase phase);
    void throttle(ActiveTask& run, bool throttled);  // any change of phase ends it
    void share_beat(std::vector<ActiveTask*> runs, double duty);
    void count_elapsed(ActiveTask& run);
    void charge(ActiveTask& run);

    Runs runs_;
    MonoTime next_beat_;
    std::int64_t last_serial_ = 0;
    std::set<TaskId> preempted_;
    std::optional<Reason> start_failure_;
};

}  // namespace holdfast
