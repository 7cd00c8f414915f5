// Tasks, and the records that they refer to, as stock front ends expect them.
// A card's name goes in <resources> and a reason in <scheduler_wait_reason>: stock front ends show both.
#include <set>
#include <tuple>

#include "api/base/text.h"
#include "client/formats/protocol/host_blocks.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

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

void write_version_and_project(xml::Writer& out, const State& state, const Task& task) {
    const VersionKey& key = state.versions.at(task.version).spec.key;
    out.text("platform", key.platform);
    out.integer("version_num", key.number);
    out.text("plan_class", key.plan_class);
    out.text("project_url", state.projects.at(task.project).url);
}

// A long queue is not in the processor's caches, so the next task is prefetched while this one is written.
template <class Visit>
void for_each_task(const State& state, const Visit& visit) {
    constexpr std::size_t cache_line = 64;
    for (auto next = state.tasks.begin(); next != state.tasks.end();) {
        const Task& task = next->second;
        if (++next != state.tasks.end()) {
            for (std::size_t offset = 0; offset < sizeof(Task); offset += cache_line)
                __builtin_prefetch(reinterpret_cast<const char*>(&next->second) + offset);
        }
        visit(task);
    }
}

// Serves one reply.
class TaskWriter {
public:
    TaskWriter(const Backend& backend, xml::Writer& out)
        : control_(backend.control),
          state_(control_.state()),
          data_directory_(backend.data_directory),
          now_(control_.now()),
          out_(out) {}

    void write_results(WhichTasks which) {
        for_each_task(state_, [&](const Task& task) {
            const TaskView view = control_.view(task);
            if (which == WhichTasks::all ||
                (which == WhichTasks::started ? is_started(task, view) : is_running(view))) {
                write_result(task, view);
            }
        });
    }

    void write_work_of(ProjectId project) {
        std::set<std::string_view> apps;
        for (const auto& [id, version] : state_.versions) {
            if (version.project != project || !apps.insert(version.spec.key.app).second) continue;
            out_.open("app");
            out_.text("name", version.spec.key.app);
            write_truncated(out_, "user_friendly_name",
                            version.spec.app_title.empty() ? version.spec.key.app : version.spec.app_title);
            out_.boolean("non_cpu_intensive", version.spec.non_cpu_intensive);
            out_.close();
        }
        for (const auto& [id, version] : state_.versions) {
            if (version.project == project) write_app_version(out_, version.spec, WithFiles::yes);
        }
        for_each_task(state_, [&](const Task& task) {
            if (task.project == project) write_workunit(task);
        });
        for_each_task(state_, [&](const Task& task) {
            if (task.project == project) write_result(task, control_.view(task));
        });
    }

private:
    // Long queues repeat the same few texts, so the last of each is kept as written.
    template <class Key>
    struct Cached {
        std::optional<Key> key;
        std::string markup;
    };

    struct Figures {
        Seconds cpu, elapsed;
        int exit_status, state;
        WallTime deadline, received;
        Seconds remaining;

        bool operator==(const Figures&) const = default;
    };
    using Bounds = std::tuple<VersionId, double, double, double, double>;

    template <class Key, class Write>
    void write_cached(Cached<Key>& cached, const Key& key, const Write& write) {
        if (cached.key != key) {
            xml::Writer part;
            part.reserve(cached.markup.size());
            write(part);
            cached = {key, part.take()};
        }
        out_.raw(cached.markup);
    }

    void write_workunit(const Task& task) {
        out_.open("workunit");
        out_.text("name", workunit_name(task));
        const TaskSpec& spec = task.spec;
        const Bounds bounds{task.version, spec.fpops_estimate, spec.fpops_bound, spec.memory_bound_bytes,
                            spec.disk_bound_bytes};
        write_cached(bounds_, bounds, [&](xml::Writer& part) {
            const VersionKey& key = state_.versions.at(task.version).spec.key;
            part.text("app_name", key.app);
            part.integer("version_num", key.number);
            part.real("rsc_fpops_est", spec.fpops_estimate);
            part.real("rsc_fpops_bound", spec.fpops_bound);
            part.real("rsc_memory_bound", spec.memory_bound_bytes);
            part.real("rsc_disk_bound", spec.disk_bound_bytes);
        });
        if (!spec.command_line.empty()) out_.text("command_line", spec.command_line);
        for (const FileRef& ref : spec.inputs) write_file_ref(out_, ref);
        out_.close();
    }

    void write_result(const Task& task, const TaskView& view) {
        out_.open("result");
        out_.text("name", task.spec.name);
        out_.text("wu_name", workunit_name(task));
        write_cached(origin_, task.version, [&](xml::Writer& part) { write_version_and_project(part, state_, task); });
        const Figures figures{.cpu = task.outcome ? task.saved.cpu : Seconds(),
                              .elapsed = task.outcome ? task.saved.elapsed : Seconds(),
                              .exit_status = task.outcome ? task.outcome->exit_status : 0,
                              .state = result_state(task),
                              .deadline = task.spec.deadline,
                              .received = task.received,
                              .remaining = view.remaining};
        write_cached(figures_, figures, [&](xml::Writer& part) {
            part.real("final_cpu_time", figures.cpu.count());
            part.real("final_elapsed_time", figures.elapsed.count());
            part.integer("exit_status", figures.exit_status);
            part.integer("state", figures.state);
            part.real("report_deadline", unix_seconds(figures.deadline));
            part.real("received_time", unix_seconds(figures.received));
            part.real("estimated_cpu_time_remaining", figures.remaining.count());
        });
        out_.flag("ready_to_report", task.stage == Stage::reporting);
        if (task.outcome && task.stage == Stage::reporting)
            out_.real("completed_time", unix_seconds(task.outcome->time));
        out_.flag("suspended_via_gui", task.suspended);
        out_.flag("project_suspended_via_gui", state_.projects.at(task.project).suspended);
        out_.flag("report_immediately", task.spec.report_immediately);
        if (view.reason && task.stage == Stage::computing && !front_end_explains(view.reason->why))
            write_reason(*view.reason);
        if (is_started(task, view)) write_process(task, view);
        write_resources(view);
        out_.close();
    }

    void write_reason(const Reason& reason) {
        write_cached(reason_, reason, [&](xml::Writer& part) {
            part.flag("coproc_missing", reason.why == Why::no_such_card || reason.why == Why::card_absent);
            part.flag("scheduler_wait");
            write_truncated(part, "scheduler_wait_reason", describe(reason, now_.mono));
        });
    }

    void write_process(const Task& task, const TaskView& view) {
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
        out_.real("swap_size", view.swap_bytes);
        out_.real("virtual_size", view.virtual_bytes);
        out_.real("working_set_size", view.memory_bytes);
        out_.real("working_set_size_smoothed", view.memory_bytes);
        if (view.progress.elapsed > Seconds(0))
            out_.real("progress_rate", view.progress.fraction / view.progress.elapsed.count());
        write_graphics(task);
        out_.close();
    }

    // The Manager runs this program as its own user, so it is named only once its signature has been checked.
    void write_graphics(const Task& task) {
        for (const FileRef& ref : state_.versions.at(task.version).spec.files) {
            const File* const file =
                ref.open_name == "graphics_app" ? control_.find_file(task.project, ref.file_name) : nullptr;
            if (!file || file->state != FileState::present || !file->signature_checked || !task.slot) continue;
            out_.text("graphics_exec_path",
                      fmt::format("{}/projects/{}/{}", data_directory_,
                                  directory_name(state_.projects.at(task.project).url), ref.file_name));
            out_.text("slot_path", fmt::format("{}/slots/{}", data_directory_, *task.slot));
            return;
        }
    }

    void write_resources(const TaskView& view) {
        if (!view.usage.on_cards() && view.usage.cpus == 1) return;
        std::vector<std::string> cards;
        for (const DeviceId& id : view.cards) {
            const auto device = state_.devices.find(id);
            if (device == state_.devices.end()) continue;
            cards.push_back(fmt::format("device {}: {}", device->second.number, device->second.card.name));
        }
        if (!cards.empty()) {
            return write_truncated(out_, "resources",
                                   fmt::format("{} ({})", describe_usage(view.usage), join(cards, ", ")));
        }
        write_cached(resources_, view.usage,
                     [&](xml::Writer& part) { write_truncated(part, "resources", describe_usage(view.usage)); });
    }

    const Control& control_;
    const State& state_;
    const std::string& data_directory_;
    Now now_;
    xml::Writer& out_;
    Cached<VersionId> origin_;
    Cached<Figures> figures_;
    Cached<Bounds> bounds_;
    Cached<Reason> reason_;
    Cached<Usage> resources_;
};

}  // namespace

void write_tasks(Call& call, WhichTasks which) {
    TaskWriter(call.backend, call.out).write_results(which);
}

void write_tasks_of(Call& call, ProjectId project) {
    TaskWriter(call.backend, call.out).write_work_of(project);
}

}  // namespace holdfast::guirpc
