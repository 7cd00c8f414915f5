#include "client/core/engine/projects/apply_reply.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/core/engine/projects/anonymous_platform.h"
#include "client/core/engine/projects/statistics.h"
#include "client/core/model/file_rules.h"
#include "client/core/policy/runtime_estimate.h"

namespace holdfast {
namespace {

// With either of these a project could run unsigned programs, or lift the volunteer's limits.
Status check_sent_name(const std::string& name) {
    const std::string top = to_lower(name.substr(0, name.find('/')));
    if (top == "app_config.xml" || top == "app_info.xml")
        return fail("the file name \"{}\" is kept for the volunteer's settings", printable(name));
    return check_file_name(name);
}

class Intake {
public:
    Intake(Context& context, TaskLifecycle& lifecycle, ExitHandler& exit_handler, ProjectId project)
        : context_(context),
          indexed_(context.indexed),
          lifecycle_(lifecycle),
          exit_handler_(exit_handler),
          project_(project) {}

    std::map<VersionId, int> take(SchedulerReply reply) {
        // What is new comes first, so that a file that passes from an old task to a new one is kept.
        for (VersionSpec& version : reply.versions) take_version(std::move(version));
        for (OfferedTask& task : reply.tasks) take_task(std::move(task));
        const std::vector<FileRef> unlisted =
            reply.project_files ? take_project_files(*reply.project_files) : std::vector<FileRef>();
        for (FileSpec& file : reply.files) take_file(std::move(file));
        for (const FileRef& ref : unlisted) lifecycle_.drop_if_unused(project_, ref.file_name);
        std::erase_if(added_, [this](TaskId id) { return !is_sound(id); });
        follow_app_info(context_, lifecycle_, project_);
        for (const TaskId id : added_) {
            if (!context_.task(id).outcome) lifecycle_.advance(id);
        }

        for (const std::string& name : reply.acknowledged) {
            const Task* task = indexed_.find_task(project_, name);
            if (!task || task->stage != Stage::reporting) continue;
            record_report(context_, *task);
            lifecycle_.forget(task->id);
        }
        for (const std::string& name : reply.abort) abort(name, true);
        for (const std::string& name : reply.abort_if_not_started) abort(name, false);
        for (const std::string& name : reply.release_files) {
            if (const File* file = indexed_.find_file(project_, name)) indexed_.edit(file->id).spec.sticky = false;
            lifecycle_.drop_if_unused(project_, name);
        }
        lifecycle_.drop_old_versions(project_);
        return counts_;
    }

private:
    void take_version(VersionSpec spec) {
        if (!spec.usage.on_cards() || spec.usage.resource == resource::cpu) spec.usage = {.cpus = spec.usage.cpus};
        const auto& known = indexed_.holdings(project_).versions;
        const auto found = known.find(spec.key);
        if (found == known.end()) {
            indexed_.add(AppVersion{.project = project_, .spec = std::move(spec)});
            return;
        }
        if (const AppVersion& version = context_.version(found->second); version.own)
            return indexed_.respecify(version.id, version.spec, std::move(spec));
        VersionSpec& held = indexed_.edit(found->second).spec;
        if (spec.flops > held.flops) fix_time_limits(found->second);
        if (held.usage.resource == spec.usage.resource) held.usage = spec.usage;
        if (spec.flops > 0) held.flops = spec.flops;
        if (!spec.app_title.empty()) held.app_title = spec.app_title;
        held.command_line = spec.command_line;
        held.non_cpu_intensive = spec.non_cpu_intensive;
        held.needs_network = spec.needs_network;
    }

    // For tasks that were imported, and so have none yet.
    void fix_time_limits(VersionId version) {
        for (const auto& [name, id] : indexed_.holdings(project_).tasks) {
            const Task& task = context_.task(id);
            if (task.version != version || task.time_limit > Seconds()) continue;
            const Seconds limit = time_limit(snapshot_, task, nullptr);
            indexed_.edit(id, [&](Task& edited) { edited.time_limit = limit; });
        }
    }

    void take_task(OfferedTask offer) {
        if (const Task* held = indexed_.find_task(project_, offer.spec.name)) {
            indexed_.edit(held->id, [&](Task& task) { task.spec.deadline = offer.spec.deadline; });
            return;
        }
        const auto& versions = indexed_.holdings(project_).versions;
        const auto version = versions.find(offer.version);
        if (version == versions.end()) {
            context_.log(
                project_,
                fmt::format("Left out task {}: the project did not describe its application version", offer.spec.name),
                Severity::error);
            return;
        }
        // Servers reckon with the same. At 0 the buffer would never seem to fill.
        if (offer.spec.fpops_estimate <= 0) offer.spec.fpops_estimate = 1e12;
        Task task{
            .project = project_, .version = version->second, .spec = std::move(offer.spec), .received = now_.wall};
        task.time_limit = time_limit(snapshot_, task, nullptr);
        task.awaits_move = !context_.project(project_).moved_to.empty();
        added_.push_back(indexed_.add(std::move(task)));
        ++counts_[version->second];
    }

    // Gives the list that it replaces.
    std::vector<FileRef> take_project_files(std::vector<FileRef> refs) {
        std::erase_if(refs, [&](const FileRef& ref) {
            const Status named = check_names({ref}).and_then([&] { return check_sent_name(ref.slot_name()); });
            if (!named) context_.log(project_, "Refused a file: " + named.error().message, Severity::error);
            return !named;
        });
        Project& project = indexed_.edit(project_);
        for (const FileRef& ref : refs) {
            const bool known = std::count(project.project_files.begin(), project.project_files.end(), ref) > 0;
            if (!known && ref.slot_name() != ref.file_name)
                context_.ports.slot_files.link_file(directory_name(project.url), ref);
        }
        return std::exchange(project.project_files, std::move(refs));
    }

    void take_file(FileSpec spec) {
        if (const Status named = check_sent_name(spec.name); !named) {
            return context_.log(project_, "Refused a file: " + named.error().message, Severity::error);
        }
        const File* file = indexed_.find_file(project_, spec.name);
        const bool kept = lifecycle_.is_kept(project_, spec);
        const Seconds lifetime = spec.sticky_lifetime;
        if (file) {
            refresh(indexed_.edit(file->id), std::move(spec));
        } else if (kept || indexed_.holdings(project_).files.contains(spec.name)) {
            file = &context_.state().files.at(indexed_.add(File{.project = project_, .spec = std::move(spec)}));
        }
        if (file)
            indexed_.stick_until(file->id, lifetime > Seconds() ? std::optional(now_.mono + lifetime) : std::nullopt);
        if (file && kept && awaits_download(*file)) {
            lifecycle_.transfers().download(file->id, false);
        }
    }

    static void refresh(File& file, FileSpec spec) {
        FileSpec& held = file.spec;
        if (file.own) {
            if (!spec.download_urls.empty()) held = std::move(spec);  // of use only if the user takes theirs away
            return;
        }
        const bool is_download = !held.download_urls.empty();
        if (file.state == FileState::failed && is_download && !spec.download_urls.empty()) {
            held = std::move(spec);  // the project may have mended it
            file.state = FileState::absent;
            return;
        }
        if (is_download && !spec.download_urls.empty()) {
            held.download_urls = std::move(spec.download_urls);
            held.download_gzipped = spec.download_gzipped;
        }
        if (!spec.upload_urls.empty()) held.upload_urls = std::move(spec.upload_urls);
        if (!spec.signature.empty()) held.signature = std::move(spec.signature);
        if (!spec.upload_certificate.empty()) held.upload_certificate = std::move(spec.upload_certificate);
        held.sticky = spec.sticky;
    }

    Status check(const Task& task) const {
        const VersionSpec& version = context_.version(task.version).spec;
        for (const auto* refs : {&version.files, &task.spec.inputs, &task.spec.outputs}) {
            if (auto named = check_names(*refs); !named) return named;
            for (const FileRef& ref : *refs) {
                if (auto named = check_sent_name(ref.file_name); !named) return named;
            }
        }
        if (!version.file_prefix.empty()) {
            if (auto named = check_file_name(version.file_prefix); !named) return named;
        }
        if (!context_.version(task.version).own && std::none_of(version.files.begin(), version.files.end(),
                                                                [](const FileRef& ref) { return ref.main_program; })) {
            return fail("its application version has no main program");
        }
        for (const FileRef& ref : task.spec.outputs) {
            const File* file = indexed_.find_file(project_, ref.file_name);
            if (!file) return fail("the project did not describe its output {}", printable(ref.file_name));
            if (!file->spec.download_urls.empty() || file->state != FileState::absent) {
                return fail("its output would overwrite the file {}", printable(ref.file_name));
            }
        }
        return {};
    }

    // A task that cannot be run is still reported, so that the project can send it elsewhere.
    bool is_sound(TaskId id) {
        const Status sound = check(context_.task(id));
        if (!sound)
            lifecycle_.conclude(id, {ReportState::download_failed, exit_code::download_failed, sound.error().message});
        return sound.has_value();
    }

    void abort(const std::string& name, bool even_if_started) {
        const Task* task = indexed_.find_task(project_, name);
        if (!task || (task->started && !even_if_started)) return;
        exit_handler_.give_up(task->id,
                              {ReportState::aborted, exit_code::aborted_by_project, "aborted by the project"});
    }

    Context& context_;
    const Now now_ = context_.now();
    const Snapshot snapshot_ = context_.snapshot();
    IndexedState& indexed_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
    ProjectId project_;
    std::vector<TaskId> added_;
    std::map<VersionId, int> counts_;
};

}  // namespace

std::map<VersionId, int> apply_reply(Context& context, TaskLifecycle& lifecycle, ExitHandler& exit_handler,
                                     ProjectId project, SchedulerReply reply) {
    return Intake(context, lifecycle, exit_handler, project).take(std::move(reply));
}

}  // namespace holdfast
