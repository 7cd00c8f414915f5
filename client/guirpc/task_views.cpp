// A card's name goes in <resources> and a reason in <scheduler_wait_reason>: stock front ends show both.
#include "client/guirpc/task_views.h"

#include <set>

#include "api/base/text.h"
#include "client/guirpc/reply.h"
#include "client/wire/host_blocks.h"

namespace holdfast::guirpc {
namespace {

constexpr std::size_t usual_result_bytes = 640;

int result_state(const Task& task) {
    switch (task.stage) {
        case Stage::downloading: return 1;
        case Stage::computing: return 2;
        case Stage::uploading: return 4;
        case Stage::reporting: break;
    }
    return static_cast<int>(task.outcome ? task.outcome->state : ReportState::done);
}

int process_state(Activity activity) {
    switch (activity) {
        case Activity::running:
        case Activity::finishing: return 1;
        case Activity::paused: return 9;
        case Activity::stopping: return 8;
        case Activity::waiting: break;
    }
    return 0;
}

bool is_running(const TaskView& view) {
    return view.activity == Activity::running || view.activity == Activity::finishing;
}

bool is_started(const Task& task, const TaskView& view) {
    return task.stage == Stage::computing && (task.started || view.activity != Activity::waiting);
}

// Front ends have words of their own for these, which "Postponed" would replace.
bool front_end_explains(Why why) {
    switch (why) {
        case Why::queued:
        case Why::card_full:
        case Why::cpus_busy:
        case Why::preparing:
        case Why::downloading:
        case Why::uploading:
        case Why::reporting:
        case Why::task_suspended:
        case Why::project_suspended:
        case Why::computing_suspended:
        case Why::gpus_suspended: return true;
        default: return false;
    }
}

const std::string& workunit_name(const Task& task) {
    return task.spec.workunit.empty() ? task.spec.name : task.spec.workunit;
}

// The Manager takes a task for a GPU task if this holds "GPU".
std::string describe_usage(const Usage& usage) {
    std::string text = fmt::format("{:.3g} CPU{}", usage.cpus, usage.cpus == 1 ? "" : "s");
    if (!usage.on_cards()) return text;
    std::string_view kind = usage.resource;
    if (kind == resource::amd) kind = "AMD/ATI";
    if (kind == resource::intel) kind = "Intel";
    return fmt::format("{} + {:.3g} {} GPU{}", text, usage.cards, kind, usage.cards == 1 ? "" : "s");
}

}  // namespace

void TaskWriter::write_results(Which which) {
    if (which == Which::all) out_.reserve(state_.tasks.size() * usual_result_bytes);
    for (const auto& [id, task] : state_.tasks) {
        const TaskView view = control_.view(task);
        if (which == Which::all || (which == Which::started ? is_started(task, view) : is_running(view))) {
            write_result(task, view);
        }
    }
}

void TaskWriter::write_work_of(ProjectId project) {
    out_.reserve(state_.tasks.size() * usual_result_bytes * 2);
    std::set<std::string_view> apps;
    for (const auto& [id, version] : state_.versions) {
        if (version.project != project || !apps.insert(version.spec.key.app).second) continue;
        out_.open("app");
        out_.text("name", version.spec.key.app);
        write_short(out_, "user_friendly_name",
                    version.spec.app_title.empty() ? version.spec.key.app : version.spec.app_title);
        out_.close();
    }
    for (const auto& [id, version] : state_.versions) {
        if (version.project == project) write_version(version.spec);
    }
    for (const auto& [id, task] : state_.tasks) {
        if (task.project == project) write_workunit(task);
    }
    for (const auto& [id, task] : state_.tasks) {
        if (task.project == project) write_result(task, control_.view(task));
    }
}

void TaskWriter::write_version(const VersionSpec& version) {
    out_.open("app_version");
    out_.text("app_name", version.key.app);
    out_.integer("version_num", version.key.number);
    out_.text("platform", version.key.platform);
    out_.text("plan_class", version.key.plan_class);
    out_.text("api_version", version.api_version);
    for (const FileRef& file : version.files) {
        out_.open("file_ref");
        out_.text("file_name", file.file_name);
        out_.flag("main_program", file.main_program);
        out_.close();
    }
    write_usage(out_, version.usage, version.flops);
    out_.close();
}

void TaskWriter::write_workunit(const Task& task) {
    const VersionKey& key = state_.versions.at(task.version).spec.key;
    out_.open("workunit");
    out_.text("name", workunit_name(task));
    out_.text("app_name", key.app);
    out_.integer("version_num", key.number);
    out_.real("rsc_fpops_est", task.spec.fpops_estimate);
    out_.real("rsc_fpops_bound", task.spec.fpops_bound);
    out_.real("rsc_memory_bound", task.spec.memory_bound_bytes);
    out_.real("rsc_disk_bound", task.spec.disk_bound_bytes);
    out_.close();
}

void TaskWriter::write_result(const Task& task, const TaskView& view) {
    const Project& project = state_.projects.at(task.project);
    const VersionKey& key = state_.versions.at(task.version).spec.key;
    out_.open("result");
    out_.text("name", task.spec.name);
    out_.text("wu_name", workunit_name(task));
    out_.text("platform", key.platform);
    out_.integer("version_num", key.number);
    out_.text("plan_class", key.plan_class);
    out_.text("project_url", project.url);
    out_.real("final_cpu_time", task.saved.cpu.count());
    out_.real("final_elapsed_time", task.saved.elapsed.count());
    out_.integer("exit_status", task.outcome ? task.outcome->exit_status : 0);
    out_.integer("state", result_state(task));
    out_.real("report_deadline", unix_seconds(task.spec.deadline));
    out_.real("received_time", unix_seconds(task.received));
    out_.real("estimated_cpu_time_remaining", view.remaining.count());
    out_.flag("ready_to_report", task.stage == Stage::reporting);
    if (task.outcome) out_.real("completed_time", unix_seconds(task.outcome->time));
    out_.flag("suspended_via_gui", task.suspended);
    out_.flag("project_suspended_via_gui", project.suspended);
    out_.flag("report_immediately", task.spec.report_immediately);
    if (view.reason && task.stage == Stage::computing && !front_end_explains(view.reason->why))
        write_reason(*view.reason);
    if (is_started(task, view)) write_process(task, view);
    write_resources(view);
    out_.close();
}

void TaskWriter::write_reason(const Reason& reason) {
    if (reason_.key != reason) {
        xml::Writer part;
        part.flag("coproc_missing", reason.why == Why::no_such_card || reason.why == Why::card_absent);
        part.flag("scheduler_wait");
        write_short(part, "scheduler_wait_reason", describe(reason, now_.mono));
        reason_ = {reason, part.take()};
    }
    out_.raw(reason_.markup);
}

void TaskWriter::write_process(const Task& task, const TaskView& view) {
    out_.open("active_task");
    out_.integer("active_task_state", process_state(view.activity));
    out_.integer("app_version_num", state_.versions.at(task.version).spec.key.number);
    out_.integer("slot", task.slot.value_or(-1));
    out_.integer("pid", view.pid);
    out_.integer("scheduler_state", is_running(view) ? 2 : 1);
    out_.real("checkpoint_cpu_time", task.saved.cpu.count());
    out_.real("fraction_done", view.progress.fraction);
    out_.real("current_cpu_time", view.progress.cpu.count());
    out_.real("elapsed_time", view.progress.elapsed.count());
    out_.real("working_set_size", view.memory_bytes);
    out_.real("working_set_size_smoothed", view.memory_bytes);
    if (view.progress.elapsed > Seconds(0))
        out_.real("progress_rate", view.progress.fraction / view.progress.elapsed.count());
    out_.close();
}

void TaskWriter::write_resources(const TaskView& view) {
    if (!view.usage.on_cards() && view.usage.cpus == 1) return;
    std::vector<std::string> cards;
    for (const DeviceId& id : view.cards) {
        const auto device = state_.devices.find(id);
        if (device == state_.devices.end()) continue;
        cards.push_back(fmt::format("device {}: {}", device->second.number, device->second.card.name));
    }
    if (!cards.empty()) {
        return write_short(out_, "resources", fmt::format("{} ({})", describe_usage(view.usage), join(cards, ", ")));
    }
    if (resources_.key != view.usage) {
        xml::Writer part;
        write_short(part, "resources", describe_usage(view.usage));
        resources_ = {view.usage, part.take()};
    }
    out_.raw(resources_.markup);
}

}  // namespace holdfast::guirpc
