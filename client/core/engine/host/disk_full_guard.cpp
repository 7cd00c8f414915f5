#include "client/core/engine/host/disk_full_guard.h"

#include <algorithm>

#include "client/core/policy/recovery/task_failure.h"

namespace holdfast {

using namespace std::chrono_literals;

void DiskFullGuard::check() {
    const DiskUse disk = slots_.disk();
    const DiskState state = disk_state(disk.total_bytes, disk.free_bytes, disk_);
    const DiskState before = std::exchange(disk_, state);
    checked_ = clock_.now().mono;
    gap_ = time_to_next_disk_check(disk.free_bytes, state);
    if (state != before) clock_.replan_now();
    if (state >= DiskState::low && before < DiskState::low) {
        log_.write("The disk is full. Tasks wait, and resume when there is room", Severity::error);
        log_.record({.happened = "the disk was full", .done = "tasks wait until there is room"});
    } else if (state < DiskState::low && before >= DiskState::low) {
        log_.write("The disk has room again");
    }
    for (auto& [id, run] : active_tasks_) {
        if (run.pid != 0 && run.phase != Phase::judging) check_run(run, disk.free_bytes);
    }
}

void DiskFullGuard::check_run(ActiveTask& run, double free_bytes) {
    const Task& task = state_.task(run.task);
    // It cannot have passed its bound unless that much space has gone since it was last measured.
    run.most_free_bytes = std::max(run.most_free_bytes, free_bytes);
    const double slack = std::max(task.spec.disk_bound_bytes - task.disk_bytes, 1e6);
    if (task.spec.disk_bound_bytes > 0 && run.most_free_bytes - free_bytes > slack) {
        run.most_free_bytes = free_bytes;
        run.measure_wanted = true;
        clock_.wake_now();
    }

    if (!may_have_lost_writes(run, disk_, checked_) || !run.disk_trouble.empty()) return;
    run.disk_trouble = "the disk was full";
    active_tasks_.stop(run, Order::kill, Reason{Why::no_disk_space});
}

void DiskFullGuard::check_if_stale() {
    if (clock_.now().mono - checked_ >= std::min<Seconds>(gap_, 900ms)) check();
}

void DiskFullGuard::step(bool downloading, NextWake& next_wake) {
    check_if_stale();
    if (downloading || !active_tasks_.empty()) {
        next_wake.at(checked_ + gap_ + 1ms);
    } else if (disk_ != DiskState::roomy) {
        next_wake.at(checked_ + (state_.tasks().empty() ? 1min : 2s));
    }
}

}  // namespace holdfast
