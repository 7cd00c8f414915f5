#include "client/policy/plan.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "client/policy/cards.h"
#include "client/policy/estimate.h"
#include "client/policy/rooms.h"
#include "client/policy/usage.h"

namespace holdfast {
namespace {

constexpr double slack = 1e-6;
constexpr Seconds short_pause = std::chrono::minutes(10);

double memory_needed(const Task& task) {
    return task.memory_bytes > 0 ? task.memory_bytes : task.spec.memory_bound_bytes;
}

class Planner {
public:
    Planner(const Snapshot& snapshot, const Forecast& forecast)
        : snapshot_(snapshot), forecast_(forecast), rooms_(snapshot, plan_.review), standings_(standings(snapshot)) {}

    Plan whole() {
        for (const bool on_cards : {true, false}) {
            keep_runs(on_cards);
            start_tasks(on_cards);
        }
        plan_.idle = rooms_.idle_reasons();
        return std::move(plan_);
    }

    Plan with_cards_empty() {
        start_tasks(true);
        return std::move(plan_);
    }

private:
    // Lower goes first: tasks whose deadline is at risk, by deadline, then projects by their standing.
    using Rank = std::tuple<double, WallTime, TaskId>;

    Rank rank(const Task& task) const {
        const Resource& resource = tuning(task.version).usage.resource;
        const bool at_risk = task.spec.deadline - snapshot_.now.wall < forecast_.longest_wait(resource) * 1.25;
        return {at_risk ? 0 : standings_.at(task.project), task.spec.deadline, task.id};
    }

    const Tuning& tuning(VersionId id) const {
        auto found = tunings_.find(id);
        if (found == tunings_.end()) found = tunings_.emplace(id, tuning_of(snapshot_, snapshot_.version(id))).first;
        return found->second;
    }

    // Why the task may not run, wherever there is room.
    std::optional<Reason> suspension(const Task& task, const Usage& usage) const {
        const Project& project = snapshot_.project(task.project);
        if (snapshot_.computing_stopped) return snapshot_.computing_stopped;
        if (snapshot_.gpus_stopped && usage.on_cards()) return snapshot_.gpus_stopped;
        if (task.suspended) return Reason{Why::task_suspended};
        if (project.suspended) return Reason{Why::project_suspended, project.title()};
        return std::nullopt;
    }

    std::optional<Reason> over_limit(const Task& task, const Usage& usage) {
        const Tuning& limits = tuning(task.version);
        const std::string& app = snapshot_.version(task.version).spec.key.app;
        if (limits.project_limit > 0 && project_tasks_[task.project] >= limits.project_limit) {
            return Reason{Why::max_concurrent, snapshot_.project(task.project).title()};
        }
        if (limits.app_limit > 0 && app_tasks_[{task.project, app}] >= limits.app_limit) {
            return Reason{Why::max_concurrent, app};
        }
        if (usage.on_cards()) return std::nullopt;
        const double all = usable_cpus(snapshot_);
        const double taken = std::floor(card_cpus_ + slack) + task_cpus_;
        // A task that wants more than cards leave over may run when it is the only one.
        const bool alone = task_cpus_ == 0 && taken < all;
        if (cpus_reserved_ || (taken + usage.cpus > all + slack && !alone)) return Reason{Why::cpus_busy};
        return std::nullopt;
    }

    void count(const Task& task, const Usage& usage) {
        ++project_tasks_[task.project];
        ++app_tasks_[{task.project, snapshot_.version(task.version).spec.key.app}];
        (usage.on_cards() ? card_cpus_ : task_cpus_) += std::max(usage.cpus, usage.on_cards() ? 0 : 0.01);
    }

    std::optional<Reason> must_leave(const Task& task, const Run& run) {
        auto suspended = suspension(task, run.usage);
        // Load alone leaves a task on its card, so any other reason comes first.
        if (suspended && suspended->why != Why::cpu_load) return suspended;
        if (snapshot_.gpus_stopped && run.usage.on_cards()) return snapshot_.gpus_stopped;
        if (run.phase == Phase::preparing) {
            if (auto reason = lack_of_program(task)) return reason;
        }
        for (const Claim& claim : run.claims) {
            const Device& device = snapshot_.state.devices.at(claim.card);
            if (auto reason = ruled_out(snapshot_, device)) return reason;
            if (auto reason = withdrawn(snapshot_, device)) return reason;
            auto reason = unsuited(snapshot_, snapshot_.version(task.version), device);
            if (reason && reason->why == Why::version_excluded) return reason;
        }
        if (suspended) return suspended;
        if (auto reason = over_limit(task, run.usage)) return reason;
        const bool fits = run.memory_bytes == 0 || measured_bytes_ + run.memory_bytes <= usable_memory(snapshot_);
        return fits ? std::nullopt : std::optional(Reason{Why::memory_in_use});
    }

    std::optional<Reason> lack_of_program(const Task& task) const {
        const AppVersion& version = snapshot_.version(task.version);
        if (version.lacking.empty()) return std::nullopt;
        return Reason{Why::no_program, label(version), version.lacking};
    }

    bool stays_in_memory(const Task& task, const Run& run, Why why) {
        if (why == Why::memory_in_use) return false;
        const double swap = snapshot_.host.swap_bytes * snapshot_.settings.preferences.vm_max_used_pct / 100;
        if (run.memory_bytes > 0 &&
            measured_bytes_ + paused_bytes_ + run.memory_bytes > usable_memory(snapshot_) + swap)
            return false;
        if (why == Why::cpu_load && run.usage.on_cards()) {
            const MonoTime end = (run.phase == Phase::paused ? run.since : snapshot_.now.mono) + short_pause;
            if (end > snapshot_.now.mono) plan_.review.at(end);
            return end > snapshot_.now.mono;
        }
        if (run.usage.on_cards()) return why == Why::card_too_hot;  // whoever else wants the card wants its memory
        if (why == Why::stopping) return false;
        return why == Why::cpus_busy || why == Why::cpu_load || snapshot_.settings.preferences.leave_apps_in_memory ||
               task.saved.elapsed == Seconds();
    }

    void keep_runs(bool on_cards) {
        std::vector<const Run*> runs;
        for (const auto& [id, run] : snapshot_.runs) {
            if (run.usage.on_cards() == on_cards && run.phase != Phase::judging) runs.push_back(&run);
        }
        std::stable_partition(runs.begin(), runs.end(), [](const Run* run) { return run->phase != Phase::paused; });
        for (const Run* run : runs) {
            const Task& task = snapshot_.task(run->task);
            rooms_.occupy(*run);
            if (run->phase == Phase::finishing) continue;
            memory_bytes_ += run->memory_bytes > 0 ? run->memory_bytes : memory_needed(task);
            const auto reason = run->phase == Phase::stopping ? std::nullopt : must_leave(task, *run);
            if (reason) {
                plan_.holds.push_back({task.id, *reason, stays_in_memory(task, *run, reason->why)});
                paused_bytes_ += plan_.holds.back().in_memory ? run->memory_bytes : 0;
                continue;
            }
            measured_bytes_ += run->phase == Phase::stopping ? 0 : run->memory_bytes;
            count(task, run->usage);
            if (run->phase == Phase::paused) plan_.resumes.push_back(task.id);
        }
    }

    // Why the task cannot start, whichever cards are free.
    std::optional<Reason> obstacle(const Task& task, const Usage& usage) {
        if (auto reason = suspension(task, usage)) return reason;
        if (auto reason = lack_of_program(task)) return reason;
        if (snapshot_.starts_stopped) return snapshot_.starts_stopped;
        if (task.not_before > snapshot_.now.mono) {
            plan_.review.at(task.not_before);
            return Reason{Why::delayed, {}, task.delay_cause, task.not_before};
        }
        if (auto reason = over_limit(task, usage)) return reason;
        // Projects overstate their bounds, so a task that is alone is tried unless it has been seen not to fit.
        if ((memory_bytes_ > 0 ? memory_bytes_ + memory_needed(task) : task.memory_bytes) > usable_memory(snapshot_)) {
            return Reason{Why::memory_in_use};
        }
        if (usage.on_cards()) return std::nullopt;
        const MonoTime held_until = snapshot_.pairing(task.version, cpu_device).held_until;
        if (held_until <= snapshot_.now.mono || task.started) return std::nullopt;
        plan_.review.at(held_until);
        return Reason{Why::version_held, "the CPU", label(snapshot_.version(task.version)), held_until};
    }

    // Such a task is kept for as long as it could be of use, since a new driver or card may yet come.
    void weigh_hope(const Task& task, const Reason& reason) {
        constexpr Why lasting[] = {Why::version_barred, Why::card_too_small, Why::too_few_cards, Why::lacks_api};
        if (std::count(std::begin(lasting), std::end(lasting), reason.why) == 0) return;
        const MonoTime deadline = snapshot_.now.to_mono(task.spec.deadline);
        if (deadline <= snapshot_.now.mono) {
            plan_.hopeless[task.id] = reason;
        } else {
            plan_.review.at(deadline);
        }
    }

    // Starts the task, or says why not.
    std::optional<Reason> try_start(const Task& task, bool home_only) {
        const Usage& usage = tuning(task.version).usage;
        if (auto reason = obstacle(task, usage)) {
            cpus_reserved_ |= reason->why == Why::cpus_busy;  // or single threads would starve a many-threaded task
            if (usage.on_cards()) rooms_.explain(usage.resource, *reason);
            return reason;
        }
        std::vector<Claim> claims;
        if (usage.on_cards()) {
            auto placed =
                rooms_.place({task, snapshot_.version(task.version), usage, homing_of(snapshot_, task)}, home_only);
            if (!placed && !home_only) weigh_hope(task, placed.error());
            if (!placed) return placed.error();
            claims = std::move(*placed);
        }
        count(task, usage);
        memory_bytes_ += memory_needed(task);
        standings_.at(task.project) += charged_flops(snapshot_, {.claims = claims, .usage = usage}) *
                                       time_left(snapshot_, task, likely_card(snapshot_, task)).count() /
                                       std::max(snapshot_.project(task.project).preferences.resource_share, 1e-30);
        plan_.starts.push_back({task.id, usage, std::move(claims)});
        return std::nullopt;
    }

    void start_tasks(bool on_cards) {
        std::vector<const Task*> begun;
        for (const TaskId id : snapshot_.queue.begun) {
            const Task& task = snapshot_.task(id);
            if (tuning(task.version).usage.on_cards() == on_cards && !snapshot_.runs.contains(id))
                begun.push_back(&task);
        }
        std::sort(begun.begin(), begun.end(), [&](const Task* a, const Task* b) { return rank(*a) < rank(*b); });
        // Everyone who can go home does so before anyone looks at another's card.
        if (on_cards)
            std::erase_if(begun, [&](const Task* task) { return !task->home.empty() && !try_start(*task, true); });
        for (const Task* task : begun) {
            if (auto reason = try_start(*task, false)) plan_.waiting[task->id] = *reason;
        }
        start_backlogs(on_cards);
    }

    void start_backlogs(bool on_cards) {
        using Place = decltype(Backlog::ready)::const_iterator;
        std::vector<std::pair<Place, Place>> lines;
        for (const auto& [id, backlog] : snapshot_.queue.backlogs) {
            if (tuning(id).usage.on_cards() == on_cards) lines.emplace_back(backlog.ready.begin(), backlog.ready.end());
        }
        const auto head = [&](const auto& line) -> const Task& { return snapshot_.task(line.first->second); };
        for (;;) {
            for (auto& [place, end] : lines) {
                while (place != end && snapshot_.runs.contains(place->second)) ++place;
            }
            std::erase_if(lines, [](const auto& line) { return line.first == line.second; });
            if (lines.empty()) break;
            const auto first = std::min_element(lines.begin(), lines.end(), [&](const auto& a, const auto& b) {
                return rank(head(a)) < rank(head(b));
            });
            const Task& task = head(*first);
            ++first->first;
            if (auto reason = try_start(task, false)) {
                plan_.backlog_waiting[task.version] = *reason;
                lines.erase(first);
            }
        }
        for (const auto& [id, backlog] : snapshot_.queue.backlogs) {
            if (on_cards && backlog.tasks > std::ssize(backlog.ready))
                rooms_.explain(tuning(id).usage.resource, {Why::downloading});
        }
    }

    const Snapshot& snapshot_;
    const Forecast& forecast_;
    Plan plan_;
    Rooms rooms_;
    std::map<ProjectId, double> standings_;
    mutable std::map<VersionId, Tuning> tunings_;
    std::map<ProjectId, int> project_tasks_;
    std::map<std::pair<ProjectId, std::string>, int> app_tasks_;
    double card_cpus_ = 0;  // that tasks on cards use
    double task_cpus_ = 0;
    bool cpus_reserved_ = false;
    double memory_bytes_ = 0;    // measured or expected, of all that is or will be loaded
    double measured_bytes_ = 0;  // of the tasks that go on computing
    double paused_bytes_ = 0;
};

}  // namespace

Plan make_plan(const Snapshot& snapshot, const Forecast& forecast) {
    return Planner(snapshot, forecast).whole();
}

std::vector<TaskId> next_on_cards(const Snapshot& snapshot, const Forecast& forecast) {
    std::vector<TaskId> next;
    for (const Plan::Start& start : Planner(snapshot, forecast).with_cards_empty().starts) next.push_back(start.task);
    return next;
}

}  // namespace holdfast
