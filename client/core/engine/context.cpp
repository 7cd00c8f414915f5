#include "client/core/engine/context.h"
#include "client/core/policy/recovery/task_failure.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t messages_kept = 2000;

std::optional<Reason> if_never(const ModeSetting& mode, MonoTime now, Why why) {
    if (mode.at(now) != RunMode::never) return std::nullopt;
    return Reason{why, {}, {}, now < mode.temporary_until ? std::optional(mode.temporary_until) : std::nullopt};
}

std::optional<Reason> by_mode(const ModeSetting& mode, MonoTime now, Why if_off,
                              const std::optional<Reason>& preferred) {
    return mode.at(now) == RunMode::automatic ? preferred : if_never(mode, now, if_off);
}

}  // namespace

Context::Context(const Ports& all_ports, State state, Settings first_settings)
    : ports(all_ports), indexed(std::move(state)), settings(std::move(first_settings)), started(ports.clock.now()) {}

Snapshot Context::snapshot() const {
    Snapshot snapshot{state(), indexed.queue(), runs, preempted, settings, host, now()};
    const MonoTime time = snapshot.now.mono;
    const ClientRecord& client = state().client;
    snapshot.computing_stopped =
        quitting || handing_back ? Reason{Why::stopping}
                                 : by_mode(client.computing, time, Why::computing_suspended, suspend_reasons.computing);
    // Load pauses tasks for a while only, so the disk comes before it.
    const bool no_space = disk_state >= DiskState::low;
    if (no_space && (!snapshot.computing_stopped || snapshot.computing_stopped->why == Why::cpu_load))
        snapshot.computing_stopped = Reason{Why::no_disk_space};
    snapshot.gpus_stopped =
        going_to_sleep ? Reason{Why::asleep} : by_mode(client.gpus, time, Why::gpus_suspended, suspend_reasons.gpus);
    snapshot.user_active = suspend_reasons.user_active;
    snapshot.disk_room = disk_room;
    snapshot.best_cards = &indexed.best_cards();
    snapshot.trial = trial ? &*trial : nullptr;
    snapshot.copying = &copying;
    snapshot.uploads_stuck = &uploads_stuck;
    snapshot.network_stopped = network_stopped();

    const MonoTime first_start = started.mono + Seconds(settings.options.start_delay);
    if (no_space) {
        snapshot.starts_stopped = Reason{Why::no_disk_space};
    } else if (store_failing_) {
        snapshot.starts_stopped = store_failing_;
    } else if (slots_failing_ && slots_failing_->until > time) {
        snapshot.starts_stopped = slots_failing_;
    } else if (time < first_start) {
        snapshot.starts_stopped = Reason{Why::starting, {}, {}, first_start};
    } else if (first_look_pending) {
        snapshot.starts_stopped = Reason{Why::starting};
    }
    return snapshot;
}

std::optional<Reason> Context::network_stopped() const {
    if (quitting) return Reason{Why::stopping};
    if (quota_spent && !store_failing_ && state().client.network.at(now().mono) == RunMode::automatic) {
        return Reason{Why::network_quota};
    }
    return store_failing_
               ? store_failing_
               : by_mode(state().client.network, now().mono, Why::network_suspended, suspend_reasons.network);
}

void Context::replan_now() {
    replan_due_ = true;
    ports.clock.wake_at(now().mono);
}

void Context::replan_soon() {
    replan_wanted_ = true;
    ports.clock.wake_at(now().mono);
}

Status Context::save(Survives survives) {
    if (indexed.changes().empty() && survives == Survives::a_kill) return {};
    Status status = ports.store.commit(state(), indexed.changes(), survives, now());
    if (!status) {
        if (!store_failing_) {
            log("Work is paused, because the state cannot be saved: " + status.error().message, Severity::error);
            replan_now();
        }
        store_failing_ = Reason{Why::storage_failing, {}, status.error().message};
        return status;
    }
    indexed.saved();
    if (std::exchange(store_failing_, std::nullopt)) {
        log("The state can be saved again");
        replan_now();
    }
    return {};
}

Status Context::saved(const Status& applied) {
    replan_now();
    return applied ? save(Survives::a_power_cut) : applied;
}

void Context::once_saved(std::function<void()> action) {
    after_save_.push_back(std::move(action));
    replan_soon();
}

void Context::begin_turn() {
    turn_ = ports.clock.now();
    replan_due_ = replan_wanted_ = false;
}

void Context::save_turn(NextWake& next_wake) {
    if (save(after_save_.empty() && !store_failing_ ? Survives::a_kill : Survives::a_power_cut)) {
        for (const auto& action : std::exchange(after_save_, {})) action();
    } else {
        next_wake.at(now().mono + 10s);
    }
}

void Context::note_waits(NextWake& next_wake) const {
    const Snapshot current = snapshot();
    if (current.starts_stopped) next_wake.at(current.starts_stopped->until);
    for (const ModeSetting* mode : {&state().client.computing, &state().client.gpus, &state().client.network}) {
        if (mode->temporary_until > current.now.mono) next_wake.at(mode->temporary_until);
    }
}

void Context::end_turn(NextWake next_wake) {
    ports.clock.wake_at(replan_due_ || replan_wanted_ ? now().mono : next_wake.next);
    turn_.reset();
}

void Context::pause_starts(const Error& cause) {
    slots_failing_ = Reason{why_starts_fail(cause.kind), {}, cause.message, now().mono + 30s};
    replan_now();
}

void Context::log(std::string text, Severity severity) {
    write({}, std::move(text), severity);
}

void Context::log(ProjectId id, std::string text, Severity severity) {
    write(project(id).title(), std::move(text), severity);
}

void Context::write(std::string title, std::string text, Severity severity) {
    if (severity == Severity::notice) {
        notices.post({.project = title, .text = text, .published = now().wall, .arrived = now().wall});
    }
    const std::int64_t number = messages_.empty() ? 1 : messages_.back().number + 1;
    messages_.push_back({number, now().wall, severity, std::move(title), std::move(text)});
    if (messages_.size() > messages_kept) messages_.pop_front();
    ports.log.write(messages_.back());
}

void Context::record(Incident incident) {
    incident.time = now().wall;
    indexed.record(std::move(incident));
}

}  // namespace holdfast
