#include "client/core/engine/engine.h"

#include <algorithm>

#include "client/core/engine/commands.h"
#include "client/core/engine/host/net_stats.h"
#include "client/core/engine/projects/account_services.h"
#include "client/core/engine/tasks/slot_prefetch.h"
#include "client/core/engine/views.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/schedule/preemption.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr Seconds longest_stop = 8s;     // container engines wait for 10. A supervisor sees to what is still running
constexpr Seconds longest_plan = 20min;  // estimates and urgencies drift while tasks run

// A plan's cost grows with the running tasks, so the gap between those that are not urgent does too.
constexpr Seconds plan_gap_per_run = 10ms;
constexpr Seconds longest_plan_gap = 1s;

class Client final : public Engine, private Machine::Listener {
public:
    Client(const Ports& ports, State state, Settings settings)
        : parts_(ports, std::move(state), std::move(settings)), context_(parts_.context) {
        if (context_.state().client.cross_project_id.empty()) {
            std::string& id = context_.indexed.edit_client().cross_project_id;
            while (id.size() < 32) id += "0123456789abcdef"[static_cast<int>(ports.random.uniform() * 16)];
        }
        if (std::exchange(context_.indexed.edit_client().running, true)) {
            context_.record({.happened = "the last client was killed, or the computer went down",
                             .done = "its tasks resume from their checkpoints"});
        }
        ports.machine.listen(*this);
        apply_settings();
        parts_.lifecycle.resume();
        parts_.launcher.resume();
        account_services_.resume();
    }

    void wake() override {
        parts_.disk_guard.check_if_stale();
        const bool replan_due = context_.is_replan_due();
        const bool replan_wanted = context_.is_replan_wanted();
        context_.begin_turn();
        const MonoTime time = now().mono;
        if (replan_wanted)
            planned_.at(planned_at_ + std::min(plan_gap_per_run * context_.runs.size(), longest_plan_gap));
        // Most turns only look at the running tasks, and whatever they find that matters brings another.
        if (replan_due || is_plan_stale()) {
            planned_ = {};
            planned_at_ = time;
            asleep_at_plan_ = context_.ports.clock.time_asleep();
            replan(planned_);
        } else if (replan_wanted) {
            meter_traffic(context_, planned_);
            run_transfers(planned_);
        }
        NextWake next_wake = planned_;
        parts_.throttle.step(next_wake);
        parts_.watchdog.step(replan_due, next_wake);
        parts_.disk_guard.step(parts_.lifecycle.transfers().is_busy(), next_wake);
        context_.save_turn(next_wake);
        settle_sleep_and_stop(next_wake);
        context_.end_turn(next_wake);
    }

    void configure(Settings settings) override {
        context_.settings = std::move(settings);
        apply_settings();
    }

    void log(std::string text, Severity severity) override { context_.log(std::move(text), severity); }
    void retract(const std::string& text) override {
        context_.notices.withdraw([&](const Notice& notice) { return notice.project.empty() && notice.text == text; });
    }
    Services& services() override { return account_services_; }
    bool has_stopped() const override { return stopped_; }

    Now now() const override { return context_.now(); }
    const State& state() const override { return context_.state(); }
    const Settings& settings() const override { return context_.settings; }
    const std::deque<Message>& messages() const override { return context_.messages(); }
    std::vector<Incident> incidents(const IncidentFilter& filter) const override {
        return context_.ports.store.incidents(filter);
    }

    Result<EndedPage> ended_tasks(const EndedFilter& filter) const override {
        return context_.ports.store.ended_tasks(filter);
    }
    std::vector<BusyPeriod> spells() const override { return parts_.task_history.spells(); }
    std::string stderr_of(const Task& task) const override {
        if (task.slot) return task.started ? context_.ports.slot_files.stderr_so_far(*task.slot) : "";
        return task.outcome ? task.outcome->stderr_text : "";
    }

    const Project* find_project(std::string_view url) const override { return project_at(state(), url); }
    const Task* find_task(ProjectId project, std::string_view name) const override {
        return context_.indexed.find_task(project, name);
    }
    const File* find_file(ProjectId project, std::string_view name) const override {
        return context_.indexed.find_file(project, name);
    }

    ClientView view() const override { return view_of(parts_); }
    ProjectView view(const Project& project) const override { return view_of(parts_, project); }
    DeviceView view(const Device& device) const override { return view_of(parts_, device); }
    TaskView view(const Task& task) const override { return view_of(parts_, task); }
    void look() override { parts_.device_health.look(); }

    Status attach(std::string_view url, std::string_view authenticator, std::string_view name) override {
        parts_.scheduler_rpc.user_asked();
        return context_.saved(attach_project(parts_, url, authenticator, name));
    }
    Status command(ProjectId project, ProjectCommand command) override {
        if (command == ProjectCommand::update || command == ProjectCommand::reset) parts_.scheduler_rpc.user_asked();
        return context_.saved(apply(parts_, project, command));
    }
    Status command(TaskId task, TaskCommand command) override { return context_.saved(apply(parts_, task, command)); }
    Status suspend(ProjectId project, std::optional<Seconds> duration) override {
        return context_.saved(parts_.timed_pauses.set(project, true, duration));
    }
    Status suspend(TaskId task, std::optional<Seconds> duration) override {
        return context_.saved(parts_.timed_pauses.set(task, true, duration));
    }
    Result<int> command_all(const std::vector<TaskId>& tasks, TaskCommand command) override {
        int applied = 0;
        for (const TaskId task : tasks) applied += apply(parts_, task, command) ? 1 : 0;
        return context_.saved({}).map([&] { return applied; });
    }
    Status set_mode(ModeOf what, std::optional<RunMode> mode, std::optional<Seconds> duration) override {
        change_mode(parts_, what, mode, duration);
        return context_.saved({});
    }
    Status set_device_mode(const DeviceId& device, DeviceMode mode, std::optional<Seconds> duration) override {
        return context_.saved(change_mode(parts_, device, mode, duration));
    }

    void quit() override {
        if (!context_.quitting && parts_.exit_conditions.postpone()) return;
        if (std::exchange(context_.quitting, true)) return;
        stop_by_ = now().mono + longest_stop;
        context_.replan_now();
    }

private:
    void going_to_sleep() override {
        context_.going_to_sleep = true;
        sleep_awaits_us_ = true;
        context_.replan_now();
    }

    void woke() override {
        context_.going_to_sleep = sleep_awaits_us_ = false;
        context_.replan_now();
    }

    void apply_settings() {
        context_.indexed.best_cards().clear();
        const Options& options = context_.settings.options;
        HostInfo& host = context_.host = context_.ports.machine.describe();
        host.cross_project_id = state().client.cross_project_id;
        if (options.ncpus > 0) host.cpus = options.ncpus;
        if (options.no_alt_platform) host.platforms.resize(1);
        host.platforms.insert(host.platforms.end(), options.alt_platforms.begin(), options.alt_platforms.end());
        const HostLabels& labels = state().client.labels;
        if (!labels.product_name.empty()) host.product_name = labels.product_name;
        if (!labels.os_name.empty()) host.os_name = labels.os_name;
        if (!labels.os_version.empty()) host.os_version = labels.os_version;
        if (!labels.domain_name.empty()) host.domain_name = labels.domain_name;
        if (!options.device_name.empty()) host.domain_name = options.device_name;
        if (options.suppress_net_info) host.domain_name = host.ip_address = {};
        context_.ports.servers.configure(context_.settings);
        account_services_.pass_on_route();
        parts_.anonymous_platform.settings_changed();
        parts_.host_activity.settings_changed();
        parts_.launcher.settings_changed();
        context_.replan_now();
    }

    void finish_leaving() {
        std::vector<ProjectId> leaving;
        for (const auto& [id, project] : state().projects) {
            if (project.detach_when_done && !project.management.assigned && project.leaving == Leaving::no &&
                !parts_.scheduler_rpc.is_contacting(id) && context_.indexed.holdings(id).tasks.empty()) {
                context_.indexed.edit(id).leaving = Leaving::detach;
            }
            if (project.leaving != Leaving::no) leaving.push_back(id);
        }
        for (const ProjectId id : leaving) parts_.lifecycle.finish_leaving(id);
    }

    bool is_plan_stale() const {
        const Snapshot snapshot = context_.snapshot();
        const MonoTime time = snapshot.now.mono;
        return time >= planned_.next.value_or(time) || time >= planned_at_ + longest_plan ||
               context_.ports.clock.time_asleep() - asleep_at_plan_ >= 1s ||
               std::any_of(context_.runs.begin(), context_.runs.end(),
                           [&](const auto& entry) { return is_awaited(snapshot, parts_.plan, entry.second); });
    }

    void replan(NextWake& next_wake) {
        meter_traffic(context_, next_wake);
        finish_leaving();
        parts_.timed_pauses.step(next_wake);
        parts_.process_events.step(next_wake);
        parts_.exit_handler.step(next_wake);
        parts_.anonymous_platform.step();
        parts_.host_activity.step(next_wake);
        parts_.disk_allowance.step(next_wake);
        parts_.launcher.apply_usage_changes();
        schedule(next_wake);
        if (parts_.exit_conditions.is_due(next_wake)) quit();
        parts_.time_stats.step(next_wake);
        parts_.device_health.step(next_wake);
        run_transfers(next_wake);
        account_services_.step(next_wake);
        context_.note_waits(next_wake);
    }

    // What does not wait for a plan.
    void run_transfers(NextWake& next_wake) {
        parts_.lifecycle.transfers().step(next_wake);
        watch_traffic(context_, parts_.lifecycle.transfers().is_busy(), next_wake);
        parts_.task_history.step();
    }

    void schedule(NextWake& next_wake) {
        const Snapshot snapshot = context_.snapshot();
        Forecast outlook = forecast(snapshot);
        Plan& plan = parts_.plan = make_plan(snapshot, outlook, project_priorities(snapshot));
        preempt(snapshot, outlook, plan);
        next_wake.at(plan.review.next);
        const auto is_preparing = [](const auto& entry) { return entry.second.phase == Phase::preparing; };
        const bool may_launch =
            !plan.starts.empty() || std::any_of(context_.runs.begin(), context_.runs.end(), is_preparing);
        parts_.launcher.carry_out(plan);
        parts_.overdue.step(plan, next_wake);

        if (may_launch || context_.is_replan_due() || context_.is_replan_wanted()) outlook = forecast(snapshot);
        const std::size_t begun = snapshot.queue.begun.size();
        parts_.launcher.prepare(slot_prefetch_.step(snapshot, plan, outlook));
        if (snapshot.queue.begun.size() != begun) outlook = forecast(snapshot);  // a slow copy leaves its backlog
        context_.ports.processes.set_limits(usable_memory(snapshot), context_.network_stopped().has_value());
        parts_.scheduler_rpc.step(outlook, next_wake);
    }

    void settle_sleep_and_stop(NextWake& next_wake) {
        const auto& runs = context_.runs;
        const auto uses_card = [](const auto& entry) {
            return !entry.second.claims.empty() && entry.second.phase != Phase::judging;
        };
        if (sleep_awaits_us_ && std::none_of(runs.begin(), runs.end(), uses_card)) {
            sleep_awaits_us_ = false;
            context_.ports.machine.ready_to_sleep();
        }
        if (!context_.quitting) return;
        stopped_ = runs.empty() || now().mono >= stop_by_;
        if (stopped_ && state().client.running) {
            context_.indexed.edit_client().running = false;
            (void)context_.save(Survives::a_power_cut);
        }
        next_wake.at(stop_by_);
    }

    Parts parts_;
    Context& context_;
    AccountServices account_services_{parts_, [this] { apply_settings(); }};
    SlotPrefetch slot_prefetch_;
    NextWake planned_;
    MonoTime planned_at_;
    Seconds asleep_at_plan_{};
    bool sleep_awaits_us_ = false;
    MonoTime stop_by_;
    bool stopped_ = false;
};

}  // namespace

Result<std::unique_ptr<Engine>> start_engine(const Ports& ports, Settings settings, std::optional<State> loaded) {
    Result<State> state = loaded ? std::move(*loaded) : ports.store.load(ports.clock.now());
    if (!state) return fail(state);
    return std::make_unique<Client>(ports, std::move(*state), std::move(settings));
}

}  // namespace holdfast
