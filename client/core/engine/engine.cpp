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
            std::string& id = context_.ledger.edit_client().cross_project_id;
            while (id.size() < 32) id += "0123456789abcdef"[static_cast<int>(ports.random.uniform() * 16)];
        }
        if (std::exchange(context_.ledger.edit_client().running, true)) {
            context_.record({.happened = "the last client was killed, or the computer went down",
                             .done = "its tasks resume from their checkpoints"});
        }
        ports.machine.listen(*this);
        apply_settings();
        parts_.lifecycle.resume();
        parts_.launcher.resume();
        desk_.resume();
    }

    void wake() override {
        parts_.disk_guard.check_if_stale();
        const bool poked = context_.is_poked();
        const bool nudged = context_.is_nudged();
        context_.begin_turn();
        const MonoTime time = now().mono;
        if (nudged) planned_.at(planned_at_ + std::min(plan_gap_per_run * context_.runs.size(), longest_plan_gap));
        // Most turns only look at the running tasks, and whatever they find that matters brings another.
        if (poked || is_plan_stale()) {
            planned_ = {};
            planned_at_ = time;
            asleep_at_plan_ = context_.ports.clock.time_asleep();
            attend_to_all(planned_);
        } else if (nudged) {
            meter_traffic(context_, planned_);
            keep_moving(planned_);
        }
        Agenda agenda = planned_;
        parts_.throttle.step(agenda);
        parts_.inspector.step(poked, agenda);
        parts_.disk_guard.step(parts_.lifecycle.transfers().is_busy(), agenda);
        context_.save_turn(agenda);
        settle_sleep_and_stop(agenda);
        context_.end_turn(agenda);
    }

    void configure(Settings settings) override {
        context_.settings = std::move(settings);
        apply_settings();
    }

    void say(std::string text, Severity severity) override { context_.say(std::move(text), severity); }
    void retract(const std::string& text) override {
        context_.notices.withdraw([&](const Notice& notice) { return notice.project.empty() && notice.text == text; });
    }
    Services& services() override { return desk_; }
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
    std::vector<Spell> spells() const override { return parts_.chronicle.spells(); }
    std::string stderr_of(const Task& task) const override {
        if (task.slot) return task.started ? context_.ports.workspace.stderr_so_far(*task.slot) : "";
        return task.outcome ? task.outcome->stderr_text : "";
    }

    const Project* find_project(std::string_view url) const override { return project_at(state(), url); }
    const Task* find_task(ProjectId project, std::string_view name) const override {
        return context_.ledger.find_task(project, name);
    }
    const File* find_file(ProjectId project, std::string_view name) const override {
        return context_.ledger.find_file(project, name);
    }

    ClientView view() const override { return view_of(parts_); }
    ProjectView view(const Project& project) const override { return view_of(parts_, project); }
    DeviceView view(const Device& device) const override { return view_of(parts_, device); }
    TaskView view(const Task& task) const override { return view_of(parts_, task); }
    void look() override { parts_.fleet.look(); }

    Status attach(std::string_view url, std::string_view authenticator, std::string_view name) override {
        parts_.contacts.user_asked();
        return context_.saved(attach_project(parts_, url, authenticator, name));
    }
    Status command(ProjectId project, ProjectCommand command) override {
        if (command == ProjectCommand::update || command == ProjectCommand::reset) parts_.contacts.user_asked();
        return context_.saved(obey(parts_, project, command));
    }
    Status command(TaskId task, TaskCommand command) override { return context_.saved(obey(parts_, task, command)); }
    Status suspend(ProjectId project, std::optional<Seconds> duration) override {
        return context_.saved(parts_.timed_pauses.set(project, true, duration));
    }
    Status suspend(TaskId task, std::optional<Seconds> duration) override {
        return context_.saved(parts_.timed_pauses.set(task, true, duration));
    }
    Result<int> command_all(const std::vector<TaskId>& tasks, TaskCommand command) override {
        int obeyed = 0;
        for (const TaskId task : tasks) obeyed += obey(parts_, task, command) ? 1 : 0;
        return context_.saved({}).map([&] { return obeyed; });
    }
    Status set_mode(ModeOf what, std::optional<RunMode> mode, std::optional<Seconds> duration) override {
        change_mode(parts_, what, mode, duration);
        return context_.saved({});
    }
    Status set_device_mode(const DeviceId& device, DeviceMode mode, std::optional<Seconds> duration) override {
        return context_.saved(change_mode(parts_, device, mode, duration));
    }

    void quit() override {
        if (!context_.quitting && parts_.departure.postpone()) return;
        if (std::exchange(context_.quitting, true)) return;
        stop_by_ = now().mono + longest_stop;
        context_.poke();
    }

private:
    void going_to_sleep() override {
        context_.going_to_sleep = true;
        sleep_awaits_us_ = true;
        context_.poke();
    }

    void woke() override {
        context_.going_to_sleep = sleep_awaits_us_ = false;
        context_.poke();
    }

    void apply_settings() {
        context_.ledger.best_cards().clear();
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
        desk_.pass_on_route();
        parts_.project_settings.settings_changed();
        parts_.lookout.settings_changed();
        parts_.launcher.settings_changed();
        context_.poke();
    }

    void finish_leaving() {
        std::vector<ProjectId> leaving;
        for (const auto& [id, project] : state().projects) {
            if (project.detach_when_done && !project.management.assigned && project.leaving == Leaving::no &&
                !parts_.contacts.is_contacting(id) && context_.ledger.holdings(id).tasks.empty()) {
                context_.ledger.edit(id).leaving = Leaving::detach;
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

    void attend_to_all(Agenda& agenda) {
        meter_traffic(context_, agenda);
        finish_leaving();
        parts_.timed_pauses.step(agenda);
        parts_.tracker.step(agenda);
        parts_.aftermath.step(agenda);
        parts_.project_settings.step();
        parts_.lookout.step(agenda);
        parts_.disk_gauge.step(agenda);
        parts_.launcher.refit();
        schedule(agenda);
        if (parts_.departure.is_due(agenda)) quit();
        parts_.timesheet.step(agenda);
        parts_.fleet.step(agenda);
        keep_moving(agenda);
        desk_.step(agenda);
        context_.note_waits(agenda);
    }

    // What does not wait for a plan.
    void keep_moving(Agenda& agenda) {
        parts_.lifecycle.transfers().step(agenda);
        watch_traffic(context_, parts_.lifecycle.transfers().is_busy(), agenda);
        parts_.chronicle.step();
    }

    void schedule(Agenda& agenda) {
        const Snapshot snapshot = context_.snapshot();
        Forecast outlook = forecast(snapshot);
        Plan& plan = parts_.plan = make_plan(snapshot, outlook, standings(snapshot));
        make_way(snapshot, outlook, plan);
        agenda.at(plan.review.next);
        const auto is_preparing = [](const auto& entry) { return entry.second.phase == Phase::preparing; };
        const bool may_launch =
            !plan.starts.empty() || std::any_of(context_.runs.begin(), context_.runs.end(), is_preparing);
        parts_.launcher.carry_out(plan);
        parts_.overdue.step(plan, agenda);

        if (may_launch || context_.is_poked() || context_.is_nudged()) outlook = forecast(snapshot);
        const std::size_t begun = snapshot.queue.begun.size();
        parts_.launcher.prepare(foresight_.step(snapshot, plan, outlook));
        if (snapshot.queue.begun.size() != begun) outlook = forecast(snapshot);  // a slow copy leaves its backlog
        context_.ports.processes.set_limits(usable_memory(snapshot), context_.network_stopped().has_value());
        parts_.contacts.step(outlook, agenda);
    }

    void settle_sleep_and_stop(Agenda& agenda) {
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
            context_.ledger.edit_client().running = false;
            (void)context_.save(Survives::a_power_cut);
        }
        agenda.at(stop_by_);
    }

    Parts parts_;
    Context& context_;
    Desk desk_{parts_, [this] { apply_settings(); }};
    Foresight foresight_;
    Agenda planned_;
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
