#include "client/core/engine/host/disk_usage.h"

#include <algorithm>
#include <cmath>

#include "client/core/policy/recovery/task_failure_or_driver_reset.h"

namespace holdfast {
namespace {

constexpr Seconds gap_per_entry = 2ms;  // some hundred times what it takes to look at one
constexpr std::int64_t most_entries_to_wait_for = 20'000;
constexpr double bytes_worth_a_plan = 1 << 20;

// By resource share, with a little for a project that has none. What some leave unused goes to the others.
std::map<ProjectId, double> disk_shares(const State& state, const DiskReport& disk) {
    double largest = 0;
    for (const auto& [id, project] : state.projects) largest = std::max(largest, project.preferences.resource_share);
    const auto weight = [&](const Project& project) {
        return largest > 0 ? project.preferences.resource_share + largest / 10 : 1;
    };
    double all_weight = 0;
    for (const auto& [id, project] : state.projects) all_weight += weight(project);

    std::map<ProjectId, double> shares;
    std::vector<const Project*> wanting;
    double wanting_weight = 0;
    double left = disk.allowed_bytes;
    for (const auto& [id, project] : state.projects) {
        shares[id] = disk.allowed_bytes * weight(project) / all_weight;
        const double wanted = std::max(disk.project_bytes.at(id), project.desired_disk_bytes);
        if (wanted > shares[id]) {
            wanting.push_back(&project);
            wanting_weight += weight(project);
        } else {
            left -= wanted;
        }
    }
    for (const Project* project : wanting) shares[project->id] = left * weight(*project) / wanting_weight;
    return shares;
}

}  // namespace

// Files that are still to be downloaded count, since their room is as good as taken. New ones are added as they come.
// Those that have gone are noticed by a full count, which is seldom worth its time unless space is short.
void DiskUsage::update_room(NextWake& next_wake) {
    const MonoTime now = clock_.now().mono;
    const auto& files = state_.files();
    if (now >= next_count_ - (room_ <= 0 ? 59min : 0min)) {
        file_bytes_ = 0;
        newest_counted_ = {};
        next_count_ = now + 1h;
    }
    for (auto file = files.upper_bound(newest_counted_); file != files.end(); ++file) {
        file_bytes_ += file->second.spec.bytes;
        newest_counted_ = file->first;
    }
    double used = file_bytes_ + unlisted_bytes_;
    for (const TaskId id : state_.queue().begun) used += state_.task(id).disk_bytes;

    const DiskUse disk = slots_.disk();
    host_description_.set_disk(disk);
    const bool had_room = room_ > 0;
    room_ = disk_room(settings_.preferences, disk.total_bytes, disk.free_bytes, used);
    if (room_ > 0) return;
    next_wake.at(now + 1min);
    if (had_room && !state_.projects().empty())
        log_.write("The preferences allow no more disk space. No work is fetched, and new tasks start one at a time");
}

void DiskUsage::measure_if_stale() {
    const Seconds usual = room_ <= 0 ? 50s : active_tasks_.empty() ? 1h : 5min;
    if (!measured_ || clock_.now().mono >= *measured_ + std::max(usual, gap_per_entry * entries_)) start_measuring();
}

void DiskUsage::measure(Callback<DiskReport> done) {
    waiters_.push_back(std::move(done));
    start_measuring();
}

bool DiskUsage::is_ready_for_request() {
    if (!measuring_ && std::exchange(request_waits_, false)) return true;
    if (measured_ && clock_.now().mono < *measured_ + gap_per_entry * entries_) return true;
    start_measuring();
    request_waits_ = entries_ <= most_entries_to_wait_for;
    return !request_waits_;
}

void DiskUsage::start_measuring() {
    if (std::exchange(measuring_, true)) return;
    boinc_files_.measure([this](DirectorySizes sizes) { take(std::move(sizes)); });
}

void DiskUsage::take(DirectorySizes sizes) {
    const State& state = state_.all();
    measuring_ = false;
    measured_ = clock_.now().mono;
    entries_ = sizes.entries;
    all_bytes_ = sizes.all;
    project_bytes_.clear();
    for (const auto& [id, project] : state.projects) project_bytes_[id] = sizes.projects[directory_name(project.url)];
    double listed = 0;
    for (const auto& [id, file] : state.files) listed += file.state == FileState::absent ? 0 : file.spec.bytes;
    for (const auto& [id, task] : state.tasks) {
        if (!task.slot) continue;
        project_bytes_[task.project] += sizes.slots[*task.slot];
        listed += task.disk_bytes;
    }
    const double before = std::exchange(unlisted_bytes_, std::max(sizes.all - listed, 0.0));
    if (request_waits_ || std::abs(unlisted_bytes_ - before) > bytes_worth_a_plan) clock_.replan_now();
    for (const auto& done : std::exchange(waiters_, {})) done(report());
}

DiskReport DiskUsage::report() const {
    const DiskUse disk = slots_.disk();
    const double room = disk_room(settings_.preferences, disk.total_bytes, disk.free_bytes, all_bytes_);
    DiskReport report{disk.total_bytes, disk.free_bytes, std::max(all_bytes_ + room, 0.0), all_bytes_};
    for (const auto& [id, project] : state_.projects()) {
        report.project_bytes[id] = project_bytes_.contains(id) ? project_bytes_.at(id) : 0;
        report.client_bytes -= report.project_bytes[id];
    }
    report.share_bytes = disk_shares(state_.all(), report);
    return report;
}

void DiskUsage::check_free_space() {
    const DiskUse disk = slots_.disk();
    const DiskState state = disk_state(disk.total_bytes, disk.free_bytes, fullness_);
    const DiskState before = std::exchange(fullness_, state);
    checked_ = clock_.now().mono;
    check_gap_ = time_to_next_disk_check(disk.free_bytes, state);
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

void DiskUsage::check_run(ActiveTask& run, double free_bytes) {
    const Task& task = state_.task(run.task);
    // It cannot have passed its bound unless that much space has gone since it was last measured.
    run.most_free_bytes = std::max(run.most_free_bytes, free_bytes);
    const double slack = std::max(task.spec.disk_bound_bytes - task.disk_bytes, 1e6);
    if (task.spec.disk_bound_bytes > 0 && run.most_free_bytes - free_bytes > slack) {
        run.most_free_bytes = free_bytes;
        run.measure_wanted = true;
        clock_.wake_now();
    }

    if (!may_have_lost_writes(run, fullness_, checked_) || !run.disk_trouble.empty()) return;
    run.disk_trouble = "the disk was full";
    active_tasks_.stop(run, Order::kill, Reason{Why::no_disk_space});
}

void DiskUsage::check_free_space_if_stale() {
    if (clock_.now().mono - checked_ >= std::min<Seconds>(check_gap_, 900ms)) check_free_space();
}

void DiskUsage::watch_free_space(bool downloading, NextWake& next_wake) {
    check_free_space_if_stale();
    if (downloading || !active_tasks_.empty()) {
        next_wake.at(checked_ + check_gap_ + 1ms);
    } else if (fullness_ != DiskState::roomy) {
        next_wake.at(checked_ + (state_.tasks().empty() ? 1min : 2s));
    }
}

}  // namespace holdfast
