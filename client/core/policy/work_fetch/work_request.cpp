#include "client/core/policy/work_fetch/work_request.h"

#include <algorithm>
#include <cmath>

#include "client/core/policy/deadlines.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/schedule/max_concurrent.h"
#include "client/core/policy/work_fetch/queue_cap.h"
#include "client/core/policy/work_fetch/resource_share.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

// Time enough to ask and to download.
constexpr Seconds last_minutes = 3min;

// All that is asked for until a project has shown how long its deadlines are.
constexpr Seconds first_taste = 1h;

// The most by which a request grows because tasks have run faster than estimated. The next request gets the rest.
constexpr double most_correction = 4;

// The tightest max_concurrent of an application that has sent no task yet, and may at any time. 0 if there is none.
int unseen_limit(const Snapshot& snapshot, const Project& project) {
    const auto config = snapshot.settings.app_configs.find(directory_name(project.url));
    if (config == snapshot.settings.app_configs.end()) return 0;
    int limit = 0;
    for (const AppConfig::App& app : config->second.apps) {
        const auto is_its = [&](const auto& entry) {
            const AppVersion& version = snapshot.version(entry.first);
            return version.project == project.id && version.spec.key.app == app.name;
        };
        if (app.max_concurrent > 0 && (limit == 0 || app.max_concurrent < limit) &&
            std::none_of(snapshot.queue.typical_tasks.begin(), snapshot.queue.typical_tasks.end(), is_its))
            limit = app.max_concurrent;
    }
    return limit;
}

// A version that the project has sent lately, and may send again.
struct Offering {
    const AppVersion* version;
    const TypicalTask* typical;
    Drain drain;
    Seconds waiting{};  // as `drain.time`, for the tasks that have begun and wait for a place
};

class Appetite {
public:
    Appetite(const Snapshot& snapshot, const Forecast& forecast, const Project& project, const Resource& resource)
        : snapshot_(snapshot), forecast_(forecast), project_(project), resource_(resource) {
        for (std::size_t index = 0; index < forecast.lanes.size(); ++index) {
            const Lane& lane = forecast.lanes[index];
            if (lane.resource == resource && !(lane.device && is_excluded(snapshot.settings, project, *lane.device)))
                lanes_.push_back(index);
        }
        find_offerings();
    }

    Want want(double share) {
        if (lanes_.empty()) return {.refusal = Reason{Why::no_usable_card, project_.title()}};
        fill(trusted_buffer());
        // Long tasks of others can keep a short buffer full for days.
        if (!want_.pressing && lacks_tasks_for_its_turn(snapshot_, forecast_, project_, resource_)) {
            want_.request.work = std::max<Seconds>(want_.request.work, 1s);
            want_.pressing = true;
        }
        if (want_.request.work <= 0s) return self_limited({Why::buffer_full});
        const bool backup = project_.preferences.resource_share <= 0;
        if (backup || snapshot_.settings.options.fetch_minimal_work) {
            if (backup ? !running_dry_ : want_.request.idle_instances == 0)
                return {.refusal = backup ? Reason{Why::backup_project, project_.title()} : Reason{Why::buffer_full}};
            if (auto refusal = one_is_waiting()) return {.refusal = refusal};
            want_.request.work = 1s;
        }
        if (auto refusal = respect_offerings()) return self_limited(*refusal);
        if (auto refusal = leave_places_to_cards()) return self_limited(*refusal);
        if (auto refusal = backup ? std::nullopt : respect_share(share)) return self_limited(*refusal);
        if (auto refusal = respect_ceiling()) return self_limited(*refusal);
        want_.request.work = std::max<Seconds>(want_.request.work, 1s);
        return want_;
    }

private:
    // It tells for how long the devices are fed only if this project could feed them all.
    Want self_limited(const Reason& refusal) const {
        const auto is_restricted = [](const Offering& one) { return one.drain.restriction.has_value(); };
        const auto is_of_resource = [&](const Lane& lane) { return lane.resource == resource_; };
        const bool feeds_all =
            std::ssize(lanes_) == std::count_if(forecast_.lanes.begin(), forecast_.lanes.end(), is_of_resource) &&
            std::none_of(offerings_.begin(), offerings_.end(), is_restricted);
        return {.refusal = refusal, .fed_for = feeds_all ? want_.fed_for : 0s};
    }

    // Under max_concurrent, devices stay idle however much comes. So it holds at most one task more than may run.
    std::optional<Reason> one_is_waiting() const {
        const int overall = project_limit(snapshot_.settings, project_);
        for (const Offering& one : offerings_) {
            const int of_app = tuning_of(snapshot_, *one.version).app_limit;
            if (one.drain.outlets.empty() || (overall == 0 && of_app == 0)) continue;
            int held = 0;
            int held_of_app = 0;
            for (const auto& [id, task] : snapshot_.state.tasks) {
                const bool just_ended =
                    task.stage == Stage::uploading && std::chrono::abs(snapshot_.now.wall - task.outcome->time) < 1min;
                if (task.project != project_.id || task.suspended || (task.stage > Stage::computing && !just_ended))
                    continue;
                ++held;
                held_of_app += snapshot_.version(task.version).spec.key.app == one.version->spec.key.app ? 1 : 0;
            }
            if ((overall > 0 && held > overall) || (of_app > 0 && held_of_app > of_app))
                return Reason{Why::backlog_stuck, project_.title()};
        }
        return std::nullopt;
    }

    void find_offerings() {
        WallTime latest;
        TaskId latest_usable{};
        for (const auto& [id, typical] : snapshot_.queue.typical_tasks) {
            const AppVersion& version = snapshot_.version(id);
            if (version.project != project_.id || version.spec.usage.resource != resource_) continue;
            if (tuning_of(snapshot_, version).light) continue;
            const auto known = forecast_.drains.find(id);
            offerings_.push_back(
                {&version, &typical,
                 known == forecast_.drains.end() ? drain_of(snapshot_, forecast_.lanes, version) : known->second});
            count_waiting(offerings_.back());
            latest = std::max(latest, typical.received);
            if (!offerings_.back().drain.outlets.empty()) latest_usable = std::max(latest_usable, typical.task);
        }
        std::erase_if(offerings_, [&](const Offering& offering) {
            // What cannot run here says nothing of what will come, once the project has sent something else.
            if (unrunnable(*offering.version) && offering.typical->task < latest_usable) return true;
            return offering.typical->received < latest - 7 * 24h && !forecast_.drains.contains(offering.version->id);
        });
    }

    void count_waiting(Offering& offering) const {
        Drain& drain = offering.drain;
        if (drain.limit == 0 || drain.outlets.empty()) return;
        for (const TaskId id : snapshot_.queue.begun) {
            const Task& task = snapshot_.task(id);
            if (task.version == offering.version->id && !is_computing(snapshot_, id))
                offering.waiting += time_left(snapshot_, task, likely_card(snapshot_, task)) / drain.at_once();
        }
        if (offering.waiting > 0s && !drain.restriction && places_left(snapshot_, forecast_, *offering.version) == 0)
            drain.restriction = Reason{Why::max_concurrent, offering.version->spec.key.app};
    }

    // An estimate that no task has yet borne out may be half the truth.
    Buffer trusted_buffer() const {
        const Buffer buffer = buffer_of(snapshot_.settings.preferences);
        const bool measured =
            !offerings_.empty() && std::all_of(offerings_.begin(), offerings_.end(), [&](const Offering& one) {
                return one.drain.outlets.empty() || is_measured(snapshot_, *one.version);
            });
        return {buffer.least, measured ? buffer.most : std::max(buffer.most / caution, buffer.least)};
    }

    // What the server takes off a request for work that keeps these instances busy for a second.
    double server_seconds(const Offering& offering, double rate) const {
        const Usage& usage = offering.version->spec.usage;
        return rate / promised_flops(snapshot_, *offering.version) * (usage.on_cards() ? usage.cards : usage.cpus);
    }

    double server_seconds_per_instance(std::size_t index) const {
        const Lane& lane = forecast_.lanes[index];
        std::optional<double> least;
        for (const Offering& offering : offerings_) {
            for (const Outlet& outlet : offering.drain.outlets) {
                if (outlet.lane != index) continue;
                least =
                    std::min(least.value_or(most_correction), server_seconds(offering, outlet.rate) / lane.instances);
            }
        }
        return least.value_or(1 / slowness(snapshot_, lane.device));
    }

    bool may_be_excluded(const Lane& lane) const {
        const auto& all = snapshot_.settings.options.exclusions;
        return lane.device && std::any_of(all.begin(), all.end(), [&](const Exclusion& one) {
                   return is_excluded(snapshot_.settings, project_, *lane.device, one.app);
               });
    }

    void fill(const Buffer& buffer) {
        want_.fed_for = Seconds::max();
        double instances = 0;
        for (const std::size_t index : lanes_) {
            const Lane& lane = forecast_.lanes[index];
            const double scale = server_seconds_per_instance(index);
            Seconds gap = lane.shortfall(buffer.most);
            if (offerings_.empty()) gap = std::min(gap, first_taste * lane.instances);
            if (gap >= 1s) want_.request.work += gap * scale;
            whole_ += buffer.most * lane.instances * scale;
            if (!offerings_.empty() || !may_be_excluded(lane)) want_.request.idle_instances += lane.idle();
            want_.pressing |= lane.shortfall(buffer.least) >= 1s;
            want_.fed_for = std::min(want_.fed_for, lane.idle() > 0 ? 0s : lane.busy);
            running_low_ |= lane.shortfall(std::min<Seconds>(buffer.least, 1h)) >= 1s;
            running_dry_ |= lane.shortfall(last_minutes) >= 1s;
            instances += lane.instances;
        }
        const int unseen = unseen_limit(snapshot_, project_);
        if (unseen > 0 && unseen < instances && !offerings_.empty())
            want_.request.work = std::min(want_.request.work, whole_ * unseen / instances / caution);
        int limit = project_limit(snapshot_.settings, project_);
        if (offerings_.empty() && unseen > 0 && (limit == 0 || unseen < limit)) limit = unseen;
        if (limit > 0 && limit < instances) {
            if (offerings_.empty()) want_.request.work *= limit / instances;
            want_.request.work = std::min(want_.request.work, whole_ * limit / instances);
            want_.request.idle_instances = std::min<double>(want_.request.idle_instances, limit);
        }
    }

    void limit_to(const Offering& offering, Seconds time) {
        const double rate = offering.drain.rate * stretch(snapshot_, resource_);
        want_.request.work = std::min(want_.request.work, std::max(time, Seconds()) * server_seconds(offering, rate));
    }

    // A server cannot be told which version to send, so the request must do for each.
    std::optional<Reason> respect_offerings() {
        for (const Offering& offering : offerings_) {
            if (auto refusal = respect_restriction(offering)) return refusal;
            if (offering.drain.outlets.empty()) continue;
            if (auto refusal = respect_deadlines(offering)) return refusal;
            if (auto refusal = respect_cap(offering)) return refusal;
        }
        return std::nullopt;
    }

    // More of a restricted version would fill nothing.
    std::optional<Reason> respect_restriction(const Offering& offering) {
        const Drain& drain = offering.drain;
        const bool queued = forecast_.drains.contains(offering.version->id);
        if (!drain.restriction || (!queued && drain.outlets.empty())) return std::nullopt;
        // A few stuck files stop nothing, but many mean that the project's file server is down.
        constexpr int few = 8;
        if (drain.restriction->why == Why::downloading && snapshot_.queue.backlogs.at(offering.version->id).tasks > few)
            return Reason{Why::downloads_failing, project_.title()};
        const Buffer buffer = trusted_buffer();
        const Seconds held = drain.time + offering.waiting;
        if (held < buffer.least) {
            limit_to(offering, buffer.most - held);
            const double places = places_left(snapshot_, forecast_, *offering.version);
            want_.request.idle_instances = std::min({want_.request.idle_instances, drain.instances,
                                                     places * drain.instances / std::max(1.0, drain.at_once())});
            return std::nullopt;
        }
        const MonoTime now = snapshot_.now.mono;
        auto wait = waiting_out(project_.no_other_work, resource_, Why::backlog_stuck, project_, now);
        const bool overfull = !drain.outlets.empty() && held > buffer.most;
        if (wait || overfull || want_.request.idle_instances == 0) {
            if (!wait) wait = Reason{Why::backlog_stuck, project_.title()};
            wait->detail = describe(*drain.restriction, now);
            return wait;
        }
        want_.request = {.work = 1s, .idle_instances = std::min(1.0, want_.request.idle_instances)};
        want_.hoping_for_other = true;
        return std::nullopt;
    }

    bool would_wait(const Offering& offering) const {
        if (offering.drain.restriction && offering.drain.time + offering.waiting > 0s) return true;
        const int limit = project_limit(snapshot_.settings, project_);
        const auto goes_first = [&](const Task& task) {
            if (snapshot_.version(task.version).spec.usage.on_cards())
                return resource_ != resource::cpu || is_computing(snapshot_, task.id);
            return resource_ == resource::cpu || urgency_of(snapshot_, forecast_, task) < Urgency::calm;
        };
        return limit > 0 && tasks_in_hand(goes_first) >= limit;
    }

    // The project's tasks that are not about to end, of those that count. The first of a backlog speaks for it.
    template <class Counts>
    int tasks_in_hand(const Counts& counts) const {
        int tasks = 0;
        for (const TaskId id : snapshot_.queue.begun) {
            const Task& task = snapshot_.task(id);
            const AppVersion& version = snapshot_.version(task.version);
            if (task.project != project_.id || unrunnable(version) || task.suspended) continue;
            const bool goes_on = time_left(snapshot_, task, likely_card(snapshot_, task)) > last_minutes;
            tasks += goes_on && counts(task) ? 1 : 0;
        }
        for (const auto& [id, drain] : forecast_.drains) {
            if (snapshot_.version(id).project != project_.id || drain.outlets.empty()) continue;
            const Backlog& backlog = snapshot_.queue.backlogs.at(id);
            if (backlog.ready.empty() || counts(snapshot_.task(backlog.ready.begin()->second))) tasks += backlog.tasks;
        }
        return tasks;
    }

    std::optional<Reason> respect_deadlines(const Offering& offering) {
        // It was overdue when it came, so one of the two clocks is wrong, and nothing can be told.
        if (offering.typical->turnaround <= 0s) return std::nullopt;
        const DeadlineSlack slack = deadline_slack(snapshot_, forecast_, *offering.version, offering.drain);
        if (want_.request.idle_instances == 0) want_.request.delay = std::max(want_.request.delay, slack.ahead);
        limit_to(offering, slack.room);
        if (slack.room > 0s) return std::nullopt;
        // A task that starts at once makes no other late.
        if (fills_a_gap(offering)) {
            want_.request.delay = {};
            return std::nullopt;
        }
        return Reason{Why::deadlines_at_risk, project_.title()};
    }

    // What is queued must be run by its deadline, share or no share. So a project holds only what its share can do by
    // then, and one request brings no more than its share of a buffer, or a small project would get days at a time.
    std::optional<Reason> respect_share(double share) {
        if (share >= 1) return std::nullopt;
        // Tasks with short deadlines go first whatever the shares, so only fetching fewer can hold them back.
        const Seconds full = buffer_of(snapshot_.settings.preferences).most;
        const auto is_hasty = [&](const Offering& one) { return one.typical->turnaround < 2 * caution * full; };
        if (std::any_of(offerings_.begin(), offerings_.end(), is_hasty) &&
            is_ahead(snapshot_, forecast_, project_, resource_)) {
            if (!running_low_) return Reason{Why::share_met, project_.title()};
            want_.request.work = 1s;
        }
        want_.request.work = std::min(want_.request.work, whole_ * share);
        double instances = 0;
        for (const Lane& lane : forecast_.lanes) instances += lane.resource == resource_ ? lane.instances : 0;
        Seconds held{};
        for (const Offering& one : offerings_) {
            if (!one.drain.outlets.empty()) held += one.drain.time * one.drain.instances / instances;
        }
        for (const TaskId id : snapshot_.queue.begun) {
            const Task& task = snapshot_.task(id);
            const Usage& usage = snapshot_.version(task.version).spec.usage;
            if (task.project != project_.id || usage.resource != resource_) continue;
            held += time_left(snapshot_, task, likely_card(snapshot_, task)) *
                    (usage.on_cards() ? usage.cards : usage.cpus) / instances;
        }
        for (const Offering& one : offerings_) {
            if (one.drain.outlets.empty() || one.typical->turnaround <= 0s) continue;
            const Seconds room = one.typical->turnaround / caution * share - held;
            limit_to(one, room * instances / one.drain.instances);
            if (room <= 0s && !running_low_) return Reason{Why::share_met, project_.title()};
        }
        return std::nullopt;
    }

    // If cards may want all of a project's places, CPU work is fetched only for one that is free. A queue of it would
    // soon be short of time, and go first.
    std::optional<Reason> leave_places_to_cards() {
        const int limit = project_limit(snapshot_.settings, project_);
        if (resource_ != resource::cpu || limit == 0 || places_for_cards(snapshot_, forecast_, project_) < limit - 0.5)
            return std::nullopt;
        const int places =
            limit - tasks_in_hand([&](const Task& task) {
                return is_computing(snapshot_, task.id) || !snapshot_.version(task.version).spec.usage.on_cards();
            });
        if (places <= 0 || !running_low_) return Reason{Why::max_concurrent, project_.title()};
        want_.request.work = 1s;
        want_.request.idle_instances = std::min<double>(want_.request.idle_instances, places);
        return std::nullopt;
    }

    // Whether one more task would start at once, or nearly, on a device that has nothing else.
    bool fills_a_gap(const Offering& offering) const {
        if (would_wait(offering)) return false;
        double places = 0;
        for (const Outlet& outlet : offering.drain.outlets) {
            const Lane& lane = forecast_.lanes[outlet.lane];
            double free = lane.instances;
            for (const Lane::Rest& rest : lane.rests) free -= rest.time < last_minutes ? 0 : rest.instances;
            if (lane.shortfall(last_minutes) >= 1s)
                places += std::floor(std::max(free, lane.idle()) / outlet.per_task + 1e-3);
        }
        const auto backlog = snapshot_.queue.backlogs.find(offering.version->id);
        return places > (backlog == snapshot_.queue.backlogs.end() ? 0 : backlog->second.tasks);
    }

    std::optional<Reason> respect_ceiling() {
        const QueueCap ceiling(snapshot_, forecast_, resource_, buffer_of(snapshot_.settings.preferences).most);
        bool reached = ceiling.is_reached();
        bool needed = offerings_.empty() && running_dry_;
        for (const Offering& one : offerings_) {
            if (one.drain.outlets.empty()) continue;
            const double room = ceiling.room_for(*one.version, one.drain);
            limit_to(one, Seconds(room / one.drain.rate));
            reached |= room <= 0;
            needed |= fills_a_gap(one);
        }
        if (!reached || needed) return std::nullopt;
        return Reason{Why::buffer_full};
    }

    std::optional<Reason> respect_cap(const Offering& offering) {
        const int cap = snapshot_.settings.own.max_queued_tasks;
        if (cap <= 0) return std::nullopt;
        int queued = 0;
        for (const auto& [id, backlog] : snapshot_.queue.backlogs) queued += backlog.tasks;
        if (offering.typical->fpops > 0)
            limit_to(offering, Seconds((cap - queued) * offering.typical->fpops / offering.drain.rate));
        if (queued < cap || want_.request.idle_instances > 0) return std::nullopt;
        return Reason{Why::too_many_tasks, std::to_string(queued)};
    }

    const Snapshot& snapshot_;
    const Forecast& forecast_;
    const Project& project_;
    const Resource& resource_;
    std::vector<std::size_t> lanes_;  // that the project may use
    std::vector<Offering> offerings_;
    Want want_;
    Seconds whole_{};  // the request that would fill an empty buffer
    bool running_low_ = false;
    bool running_dry_ = false;
};

}  // namespace

Buffer buffer_of(const Preferences& preferences) {
    const Seconds least = std::max<Seconds>(preferences.work_buf_min_days * 24h, last_minutes);
    return {least, least + std::max(0.0, preferences.work_buf_additional_days) * 24h};
}

Want work_request_for(const Snapshot& snapshot, const Forecast& forecast, const Project& project,
                      const Resource& resource, double share) {
    return Appetite(snapshot, forecast, project, resource).want(share);
}

std::optional<Reason> waiting_out(const std::map<Resource, Backoff>& backoffs, const Resource& resource, Why why,
                                  const Project& project, MonoTime now) {
    const auto found = backoffs.find(resource);
    if (found == backoffs.end() || found->second.until <= now) return std::nullopt;
    return Reason{why, project.title(), {}, found->second.until};
}

}  // namespace holdfast
