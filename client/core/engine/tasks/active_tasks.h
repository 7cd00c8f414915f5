// What the engine notes about a run beyond what scheduling needs, and the steps that every part may take on one.
#pragma once

#include "client/core/engine/context.h"
#include "client/core/policy/recovery/task_failure.h"

namespace holdfast {

struct ActiveTask {
    std::int64_t serial = 0;  // tells this run from the task's others
    MonoTime began;
    Seconds asleep_before{};
    Seconds elapsed_before{};
    Numbering numbering = Numbering::view;
    int sharers = 0;
    double peak_memory_bytes = 0;
    double peak_virtual_bytes = 0;

    Asked asked = Asked::nothing;
    std::optional<MonoTime> kill_at;
    std::optional<MonoTime> killed;
    bool stuck = false;
    bool adopted = false;  // an earlier client started it

    std::optional<Seconds> checkpoint_cpu;  // as the application last gave it
    int checkpoints = 0;
    std::optional<Seconds> last_saved;  // the elapsed time at the last checkpoint that went to the store
    Seconds last_sign{};                // the elapsed time at its last progress or checkpoint
    MonoTime last_sign_time;
    std::string stall;                // what was seen, once it has been killed for one
    std::optional<Seconds> advanced;  // the elapsed time at its last checkpoint that was further on

    bool wrote_finish_file = false;
    bool opened_card = false;  // and it has not been located since

    double most_free_bytes = 0;  // on the disk, since its files were last measured
    bool measure_wanted = false;
    std::string disk_trouble;          // why a write of this run may have failed
    bool checkpoint_doubtful = false;  // it has checkpointed since
};

class ActiveTasks {
public:
    explicit ActiveTasks(Context& context) : context_(context) {}

    Run& open(TaskId task, Phase phase, Usage usage, std::vector<Claim> claims);
    void close(TaskId task);  // charges the project for it

    ActiveTask& of(TaskId task) { return active_tasks_.at(task); }
    bool has_slept(TaskId task) const;

    void resume(Run& run);  // from a pause, for a new turn
    void set_phase(Run& run, Phase phase);
    void rest(Run& run, bool resting);  // for the throttle; any change of phase ends it

    // Sends quit, abort or kill, and sees that what does not obey is killed. The end will be no one's fault.
    void stop(Run& run, Order order, std::optional<Reason> reason = std::nullopt);

    // Wraps the answer to a question about a run, so that it is dropped if that run is over.
    template <class T, class Action>
    Callback<T> answer(TaskId task, const Action& action) {
        return observation<T>(task, [this, action](Run& run, const T& value) {
            action(run, value);
            context_.replan_now();
        });
    }

    // The same for an answer that mostly changes nothing, and so does not wake the engine by itself.
    template <class T, class Action>
    Callback<T> observation(TaskId task, const Action& action) {
        return [this, task, serial = of(task).serial, action](const T& value) {
            const auto active = active_tasks_.find(task);
            if (active != active_tasks_.end() && active->second.serial == serial) action(context_.runs.at(task), value);
        };
    }

private:
    void charge(Run& run);

    Context& context_;
    std::map<TaskId, ActiveTask> active_tasks_;
    std::int64_t last_serial_ = 0;
};

std::vector<DeviceId> cards_of(const Run& run);
bool share_a_card(const Run& run, const Run& other);

}  // namespace holdfast
