#include "client/process/task_run.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "api/channel/messages.h"
#include "api/channel/slot_files.h"
#include "client/process/directories.h"
#include "client/process/mail.h"
#include "client/process/slot_entry.h"
#include "client/task/kernel_support.h"
#include "client/task/process_tree.h"

namespace holdfast {
namespace {

using Kind = LinkMessage::Kind;

constexpr Seconds memory_interval(10);
constexpr Seconds long_wait(30);

}  // namespace

ProcessEnd not_started(const Error& error) {
    return {.how = ProcessEnd::How::not_started, .code = error.system_code, .detail = error.message};
}

TaskRun::TaskRun(const RunSurroundings& around, TaskId task, Path slot)
    : around_(around), task_(task), slot_(std::move(slot)), timer_(Watch::timer(around.loop, [this] {
          if (verdict_) return finish(ProcessEnd(*verdict_));
          enter_slot();
      })) {}

TaskRun::~TaskRun() {
    around_.cues.forget(task_);
}

void TaskRun::start(LaunchPlan plan) {
    plan_ = std::move(plan);
    enter_slot();
}

void TaskRun::adopt() {
    enter_slot();
}

void TaskRun::refuse(ProcessEnd end) {
    verdict_ = std::move(end);
    timer_.fire_after(Seconds(0));
}

void TaskRun::enter_slot() {
    const Result<Fd> slot = open_directory(slot_);
    if (!slot) return refuse(plan_ ? not_started(slot.error()) : ProcessEnd());
    if (!take_slot(*slot)) {
        const Seconds waited = mono_now() - began_;
        if (waited > long_wait && !std::exchange(told_waiting_, true)) {
            warn(fmt::format("An earlier process in {} has not ended. Its task waits for it.", slot_.native()));
        }
        return timer_.fire_after(waited > long_wait ? Seconds(2) : Seconds(0.02));
    }
    if (!plan_) {
        if (auto memory = SharedMemory::open(slot_)) channel_.emplace(std::move(*memory), Seconds(0));
        return refuse(read_missed_end(slot_));
    }
    if (const Status launched = launch(*slot); !launched) refuse(not_started(launched.error()));
}

// The supervisor inherits the slot's lock, so at no moment could it run unseen by the next client.
Status TaskRun::launch(const Fd& slot) {
    Result<ReadySlot> ready = ready_slot(slot_, slot, std::exchange(plan_->init_data, {}));
    if (!ready) return fail(ready);
    stderr_offset_ = size_of(ready->stderr_file);
    plan_->supervisor.slot = slot.get();
    const auto stuck = [this] {
        warn(fmt::format("A process in {} will not die, which points to a hung driver or disk. Its card stays locked.",
                         slot_.native()));
    };
    auto process = Supervised::start(around_.loop, plan_->supervisor,
                                     {.program = around_.options.helper_directory / supervisor_program,
                                      .descriptors = {{STDERR_FILENO, ready->stderr_file.get()}}},
                                     {.started = [this](int pid) { started(pid); },
                                      .stuck = stuck,
                                      .over = [this](const LinkMessage& outcome) { over(outcome); }});
    if (!process) return fail(process);
    process_ = std::move(*process);
    channel_.emplace(std::move(ready->memory), plan_->checkpoint_cpu);
    return {};
}

void TaskRun::started(int pid) {
    around_.cues.follow(task_, pid, slot_ / slot_file::stderr_text, stderr_offset_);
    if (suspend_at_start_) channel_->order(Order::suspend);
    around_.listener->process_started(task_, pid);
}

void TaskRun::over(const LinkMessage& outcome) {
    if (outcome.kind == Kind::ended || outcome.kind == Kind::failed) {
        const EndRecord record{.wait_status = outcome.number, .stderr_offset = stderr_offset_};
        ProcessEnd end =
            outcome.kind == Kind::ended ? read_end(slot_, record) : not_started({outcome.text, outcome.number});
        end.sandboxed = plan_->supervisor.sandbox && landlock_abi() >= least_landlock_abi;
        return finish(end);
    }
    // Another user can spoil a lock file, and that must not cost tasks.
    if (outcome.kind == Kind::unlockable) warn(fmt::format("A card cannot be locked: {}.", outcome.text));
    finish({.how = ProcessEnd::How::card_busy, .detail = plan_->cards.at(outcome.number)});
}

void TaskRun::finish(const ProcessEnd& end) {
    report_status();
    if (channel_) forward_mail({.trickle = true, .upload = true});  // it may have gone before it could say so
    around_.ended(task_, end);
}

void TaskRun::order(Order order) {
    if (!plan_ || verdict_) return;  // an adopted task is being stopped already
    const bool running = process_ && process_->pid() > 0;
    if (running && order != Order::kill) return channel_->order(order);
    if (order == Order::suspend || order == Order::resume) {
        suspend_at_start_ = order == Order::suspend;
    } else if (process_) {
        process_->kill();
    } else {
        refuse(end_from_status(SIGKILL));
    }
}

// By signal, since BOINC's library sleeps in whole seconds when a message suspends it.
void TaskRun::rest(bool resting) {
    if (!process_ || process_->pid() == 0) return;
    for (const int pid : descendants_of(process_->supervisor_pid())) kill(pid, resting ? SIGSTOP : SIGCONT);
}

void TaskRun::release_cards() {
    if (!process_ || process_->pid() == 0) return;
    released_ = true;
    process_->release_cards();
}

bool TaskRun::holds(const DeviceId& card) const {
    return plan_ && !released_ && std::count(plan_->cards.begin(), plan_->cards.end(), card) > 0;
}

std::optional<TreeUsage> TaskRun::usage() {
    if (!process_ || process_->pid() == 0) return std::nullopt;
    TreeUsage usage{.pids = descendants_of(process_->supervisor_pid())};
    if (usage.pids.empty()) return std::nullopt;
    std::stable_partition(usage.pids.begin(), usage.pids.end(), [&](int pid) { return pid == process_->pid(); });
    usage.cpu = facts_of(process_->supervisor_pid()).value_or(ProcessFacts()).reaped_cpu;
    for (const int pid : usage.pids) {
        const ProcessFacts facts = facts_of(pid).value_or(ProcessFacts());
        usage.cpu += facts.own_cpu + facts.reaped_cpu;
        usage.memory_bytes += facts.resident_bytes;
    }
    memory_bytes_ = usage.memory_bytes;
    memory_measured_ = mono_now();
    return usage;
}

void TaskRun::tick() {
    if (!process_ || process_->pid() == 0) return;
    const MonoTime now = mono_now();
    if (now - memory_measured_ > memory_interval) usage();
    channel_->heartbeat(heartbeat_message(memory_bytes_, around_.memory_limit_bytes, around_.network_suspended));
    channel_->send_waiting_order();
    report_status();
    forward_mail(channel_->exchange_mail());

    const bool deaf = channel_->order_unread_for() > around_.options.deaf_after;
    if (deaf != std::exchange(told_deaf_, deaf) && deaf) around_.listener->process_deaf(task_);

    if (!read_finish_status(slot_)) {
        finish_file_seen_.reset();
    } else if (!finish_file_seen_) {
        finish_file_seen_ = now;
    } else if (now - *finish_file_seen_ >= around_.options.lingering_after && !std::exchange(told_lingering_, true)) {
        around_.listener->process_lingering(task_);
    }
}

void TaskRun::report_status() {
    if (!channel_) return;
    if (const std::optional<AppStatus> status = channel_->take_status()) {
        around_.listener->process_status(task_, *status);
    }
}

void TaskRun::announce(Letter::Kind kind) {
    if (channel_) channel_->announce(kind);
}

void TaskRun::forward_mail(AppChannel::Mail mail) {
    Processes::Postbox* const postbox = around_.postbox;
    if (postbox == nullptr) return;
    if (mail.trickle) {
        const Status taken = take_trickle(slot_, [&](const std::string& body) { postbox->trickled(task_, body); });
        if (!taken) warn(fmt::format("A task's message to its project was dropped: {}.", taken.error().message));
    }
    if (!mail.upload) return;
    const std::vector<std::string> outputs = plan_ ? plan_->output_names : std::vector<std::string>();
    for (const std::string& name : take_upload_requests(slot_, outputs)) postbox->output_ready(task_, name);
}

void TaskRun::warn(const std::string& text) const {
    if (around_.options.warn) around_.options.warn(text);
}

}  // namespace holdfast
