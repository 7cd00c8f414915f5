#include "client/core/engine/host/disk_full_guard.h"

#include <algorithm>

namespace holdfast {

using namespace std::chrono_literals;

void DiskFullGuard::check() {
    const DiskUse disk = context_.ports.slot_files.disk();
    const DiskState state = disk_state(disk.total_bytes, disk.free_bytes, context_.disk_state);
    const DiskState before = std::exchange(context_.disk_state, state);
    checked_ = context_.now().mono;
    gap_ = time_to_next_disk_check(disk.free_bytes, state);
    if (state != before) context_.replan_now();
    if (state >= DiskState::low && before < DiskState::low) {
        context_.log("The disk is full. Tasks wait, and resume when there is room", Severity::error);
        context_.record({.happened = "the disk was full", .done = "tasks wait until there is room"});
    } else if (state < DiskState::low && before >= DiskState::low) {
        context_.log("The disk has room again");
    }
    for (auto& [id, run] : context_.runs) {
        if (run.pid != 0 && run.phase != Phase::judging) follow(run, disk.free_bytes);
    }
}

void DiskFullGuard::follow(Run& run, double free_bytes) {
    ActiveTask& active = active_tasks_.of(run.task);
    const Task& task = context_.task(run.task);
    // It cannot have passed its bound unless that much space has gone since it was last measured.
    active.most_free_bytes = std::max(active.most_free_bytes, free_bytes);
    const double slack = std::max(task.spec.disk_bound_bytes - task.disk_bytes, 1e6);
    if (task.spec.disk_bound_bytes > 0 && active.most_free_bytes - free_bytes > slack) {
        active.most_free_bytes = free_bytes;
        active.measure_wanted = true;
        context_.ports.clock.wake_at(checked_);
    }

    // An application may not notice that a write has failed, so what it has done since its checkpoint is given up.
    const bool is_still = run.phase == Phase::paused && checked_ - run.since > 3s;
    if (context_.disk_state != DiskState::full || is_still || !active.disk_trouble.empty()) return;
    active.disk_trouble = "the disk was full";
    active_tasks_.stop(run, Order::kill, Reason{Why::no_disk_space});
}

void DiskFullGuard::check_if_stale() {
    if (context_.now().mono - checked_ >= std::min<Seconds>(gap_, 900ms)) check();
}

void DiskFullGuard::step(bool downloading, NextWake& next_wake) {
    check_if_stale();
    if (downloading || !context_.runs.empty()) {
        next_wake.at(checked_ + gap_ + 1ms);
    } else if (context_.disk_state != DiskState::roomy) {
        next_wake.at(checked_ + (context_.state().tasks.empty() ? 1min : 2s));
    }
}

}  // namespace holdfast
