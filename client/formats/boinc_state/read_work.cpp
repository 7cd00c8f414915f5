// Reads one project's files, versions and tasks from the stock client's state.
#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "client/core/model/file_rules.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/offered_work.h"
#include "client/formats/protocol/stderr_out.h"

namespace holdfast::stock {
namespace {

constexpr std::size_t most_stored_workunit_bytes = std::size_t{256} << 20;

FileState state_of(const FileSpec& spec, int status, bool uploaded) {
    if (uploaded) return FileState::uploaded;
    if (status == file_present) return spec.upload_urls.empty() ? FileState::present : FileState::to_upload;
    // A download that failed gets another try, as it does when the stock client starts.
    return status < 0 && spec.download_urls.empty() ? FileState::failed : FileState::absent;
}

// The stock client leaves a task whose download failed in the state that it had, and only marks it ready to report.
std::optional<ReportState> final_state(int state, int exit_status, bool ready) {
    for (const ReportState ended : {ReportState::compute_error, ReportState::aborted, ReportState::upload_failed}) {
        if (state == static_cast<int>(ended)) return ended;
    }
    if (state < task_uploading && !ready) return std::nullopt;
    if (exit_status == 0) return ReportState::done;
    return exit_status == exit_code::download_failed ? ReportState::download_failed : ReportState::compute_error;
}

class WorkReader {
public:
    WorkReader(xml::Element head, Project& project, StockState& into, Now now)
        : head_(head),
          project_(project),
          state_(into.state),
          remainder_(into.extras.remainder),
          now_(now),
          anonymous_(head.flag("anonymous_platform")) {}

    Status run() {
        for (xml::Element at = head_.next_sibling(); at && at.name() != "project"; at = at.next_sibling()) {
            const std::string_view kind = at.name();
            Status read;
            if (kind == "app") read_app(at);
            if (kind == "file" || kind == "file_info") read = read_file(at);
            if (kind == "app_version") read = read_app_version(at);
            if (kind == "workunit") read_workunit(at);
            if (kind == "result") read = read_result(at);
            if (kind == "project_files") read = read_project_files(at);
            if (!read) return read;
        }
        return {};
    }

private:
    static Failure refuse(xml::Element record, std::string_view name_tag, const Error& error) {
        return damaged(record, fmt::format("<{}> \"{}\": {}", record.name(), record.text(name_tag), error.message));
    }

    void read_app(xml::Element app) {
        apps_.emplace(app.text("name"), app);
        keep_others(remainder_, remainder_key("app", project_.url, app.text("name")), app,
                    {"name", "user_friendly_name", "non_cpu_intensive", "fraction_done_exact"});
    }

    void read_workunit(xml::Element workunit) {
        workunits_.emplace(workunit.text("name"), workunit);
        // A container's task has its own needs here.
        keep_others(remainder_, remainder_key("workunit", project_.url, workunit.text("name")), workunit,
                    {"name", "app_name", "version_num", "rsc_fpops_est", "rsc_fpops_bound", "rsc_memory_bound",
                     "rsc_disk_bound", "command_line", "file_ref", "holdfast_device"});
    }

    Status read_file(xml::Element element) {
        auto spec = read_file_info(element);
        const Status named = spec ? check_file_name(spec->name) : fail(spec);
        if (!named) return refuse(element, "name", named.error());
        const auto status = exact(element, "status", -std::numeric_limits<int>::max(), std::numeric_limits<int>::max());
        if (!status) return fail(status);
        if (!files_.insert(spec->name).second) return {};
        spec->download_gzipped |= element.flag("download_gzipped");
        const FileState state = state_of(*spec, *status, element.flag("uploaded"));
        File& file = add_numbered(state_.files, File{.project = project_.id, .spec = std::move(*spec), .state = state});
        file.signature_checked = state == FileState::present && element.flag("signature_required");
        if (state == FileState::failed) {
            file.error_code = *status;
            file.error = element.text("error_msg");
        }
        const xml::Element transfer = element.child("persistent_file_xfer");
        file.failures = count(transfer, "num_retries");
        file.transfer_time = Seconds(amount(transfer, "time_so_far"));
        file.first_tried = date(transfer, "first_request_time");
        if (const WallTime until = date(element, "sticky_expire_time"); until != WallTime())
            file.sticky_until = now_.to_mono(until);
        return {};
    }

    Status read_app_version(xml::Element element) {
        const auto app = apps_.find(element.text("app_name"));
        auto spec = read_version(element, app == apps_.end() ? xml::Element() : app->second, {});
        Status valid = spec ? check_names(spec->files) : fail(spec);
        if (valid && !spec->file_prefix.empty()) valid = check_file_name(spec->file_prefix);
        if (!valid) return refuse(element, "app_name", valid.error());
        if (versions_.contains(spec->key)) return {};
        if (spec->usage.resource == resource::cpu) spec->usage = {.cpus = spec->usage.cpus};
        spec->needs_network = element.flag("needs_network");
        for (const FileRef& ref : spec->files) {
            if (anonymous_) add_own_file(ref);
        }
        add_version(std::move(*spec));
        return {};
    }

    // The state has no record of the files that app_info.xml names.
    void add_own_file(const FileRef& ref) {
        if (!files_.insert(ref.file_name).second) return;
        add_numbered(state_.files, File{.project = project_.id,
                                        .spec = {.name = ref.file_name, .executable = ref.main_program},
                                        .state = FileState::present,
                                        .signature_checked = true,
                                        .own = true});
    }

    void add_version(VersionSpec spec) {
        const AppVersion& version = add_numbered(
            state_.versions, AppVersion{.project = project_.id, .spec = std::move(spec), .own = anonymous_});
        versions_[version.spec.key] = version.id;
    }

    Result<OfferedTask> describe_task(xml::Element result) {
        const auto workunit = workunits_.find(result.text("wu_name"));
        if (workunit == workunits_.end()) return fail("its workunit is missing");
        // Each task gets a copy of its workunit, so tasks that share one could multiply it.
        workunit_bytes_ += workunit->second.outer().size();
        if (workunit_bytes_ > most_stored_workunit_bytes)
            return fail("the project's tasks come to more than {} MiB", most_stored_workunit_bytes >> 20);
        auto task = read_task(result, workunit->second, {});
        if (!task) return task;
        for (const auto* refs : {&task->spec.inputs, &task->spec.outputs}) {
            if (const Status named = check_names(*refs); !named) return fail(named);
        }
        for (const FileRef& ref : task->spec.outputs) {
            if (!files_.contains(ref.file_name)) return fail("its output {} is not described", ref.file_name);
        }
        // The engine fills this in from app_info.xml.
        if (anonymous_ && !versions_.contains(task->version)) add_version({.key = task->version});
        if (!versions_.contains(task->version)) return fail("its application version is missing");
        return task;
    }

    Status read_result(xml::Element result) {
        auto described = describe_task(result);
        if (!described) return refuse(result, "name", described.error());
        const auto state = exact(result, "state", 0, static_cast<int>(ReportState::upload_failed));
        const auto exit_status =
            exact(result, "exit_status", -std::numeric_limits<int>::max() - 1, std::numeric_limits<int>::max());
        if (!state || !exit_status) return fail(state ? exit_status : state);
        if (!tasks_.insert(described->spec.name).second) return {};

        Task& task =
            add_numbered(state_.tasks, Task{.project = project_.id,
                                            .version = versions_.at(described->version),
                                            .spec = std::move(described->spec),
                                            .received = date(result, "received_time"),
                                            .stage = *state == task_downloaded ? Stage::computing : Stage::downloading,
                                            .suspended = result.flag("suspended_via_gui")});
        const bool ready = result.flag("ready_to_report") || result.flag("got_server_ack");
        const auto ending = final_state(*state, *exit_status, ready);
        if (!ending) return {};
        Outcome& outcome = task.outcome.emplace(Outcome{*ending, *exit_status});
        read_stderr_out(result.child("stderr_out").inner(), outcome);
        outcome.peak_memory_bytes = amount(result, "final_peak_working_set_size");
        outcome.peak_virtual_bytes = amount(result, "final_peak_swap_size");
        outcome.peak_disk_bytes = amount(result, "final_peak_disk_usage");
        outcome.time = result.child("completed_time") ? date(result, "completed_time") : now_.wall;
        task.saved = {Seconds(amount(result, "final_cpu_time")), Seconds(amount(result, "final_elapsed_time")),
                      outcome.succeeded() ? 1.0 : 0.0};
        task.stage = *state == task_uploading && !ready && outcome.succeeded() ? Stage::uploading : Stage::reporting;
        return {};
    }

    Status read_project_files(xml::Element list) {
        project_.project_files = read_refs(list);
        const Status named = check_names(project_.project_files);
        return named ? Status() : damaged(list, named.error().message);
    }

    xml::Element head_;
    Project& project_;
    State& state_;
    Remainder& remainder_;
    Now now_;
    bool anonymous_;
    std::unordered_map<std::string, xml::Element> apps_;
    std::unordered_map<std::string, xml::Element> workunits_;
    std::size_t workunit_bytes_ = 0;
    std::map<VersionKey, VersionId> versions_;
    std::unordered_set<std::string> files_;
    std::unordered_set<std::string> tasks_;
};

}  // namespace

Status read_work(xml::Element project_element, ProjectId project, StockState& into, Now now) {
    return WorkReader(project_element, into.state.projects.at(project), into, now).run();
}

}  // namespace holdfast::stock
