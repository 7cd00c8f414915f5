// Writes one project's files, versions and tasks for the stock client, which wants each before what refers to it.
#include <set>
#include <unordered_set>

#include "client/core/model/file_rules.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/host_blocks.h"
#include "client/formats/protocol/statistics.h"
#include "client/formats/protocol/stderr_out.h"

namespace holdfast::stock {
namespace {

using NameSet = std::unordered_set<std::string_view>;

void note(NameSet& names, const std::vector<FileRef>& refs) {
    for (const FileRef& ref : refs) names.insert(ref.file_name);
}

class WorkWriter {
public:
    WorkWriter(xml::Writer& out, const State& state, const Project& project, const Remainder& remainder, Now now)
        : out_(out), state_(state), project_(project), remainder_(remainder), now_(now) {
        for (const auto& [id, version] : state.versions) {
            if (version.project != project.id) continue;
            versions_.push_back(&version.spec);
            note(programs_, version.spec.files);
        }
        for (const auto& [id, task] : state.tasks) {
            if (task.project != project.id) continue;
            tasks_.push_back(&task);
            note(inputs_, task.spec.inputs);
            if (task.outcome) note(finished_outputs_, task.spec.outputs);
        }
    }

    void run() {
        NameSet apps;
        for (const VersionSpec* version : versions_) {
            if (apps.insert(version->key.app).second) write_app(*version);
        }
        // The stock client would delete a file of the user's as soon as nothing referred to it.
        for (const auto& [id, file] : state_.files) {
            if (file.project == project_.id && (!file.own || inputs_.contains(file.spec.name))) write_file(file);
        }
        std::set<VersionKey> keys;
        for (const VersionSpec* version : versions_) {
            if (keys.insert(version->key).second) write_version(*version);
        }
        NameSet workunits;
        for (const Task* task : tasks_) {
            if (workunits.insert(task->spec.workunit).second) write_workunit(*task);
        }
        for (const Task* task : tasks_) write_result(*task);
        if (project_.project_files.empty()) return;
        out_.open("project_files");
        write_refs(project_.project_files);
        out_.close();
    }

private:
    void text_if_any(std::string_view name, const std::string& value) {
        if (!value.empty()) out_.text(name, value);
    }

    // A task with an invalid name or an output that was never described has failed. Either would make the whole state
    // unreadable.
    void write_refs(const std::vector<FileRef>& refs, bool are_outputs = false) {
        for (const FileRef& ref : refs) {
            if (check_names({ref}) && (!are_outputs || written_.contains(ref.file_name))) write_file_ref(out_, ref);
        }
    }

    void write_app(const VersionSpec& version) {
        out_.open("app");
        out_.text("name", version.key.app);
        text_if_any("user_friendly_name", version.app_title);
        out_.boolean("non_cpu_intensive", version.non_cpu_intensive);
        out_.flag("fraction_done_exact", version.fraction_done_exact);
        write_remainder(out_, remainder_, remainder_key("app", project_.url, version.key.app));
        out_.close();
    }

    int status_of(const File& file) const {
        switch (file.state) {
            case FileState::absent: return file_absent;
            case FileState::to_upload: return file_present;
            case FileState::uploaded: return file.spec.sticky ? file_present : file_absent;
            case FileState::failed: return file.error_code < 0 ? file.error_code : exit_code::http_permanent;
            case FileState::present: break;
        }
        // The stock client checks a program only on its way to being present.
        return file.signature_checked || !programs_.contains(file.spec.name) ? file_present : file_absent;
    }

    void write_file(const File& file) {
        const FileSpec& spec = file.spec;
        written_.insert(spec.name);
        out_.open("file");
        out_.text("name", spec.name);
        out_.real("nbytes", file.own ? 0 : spec.bytes);
        out_.real("max_nbytes", spec.max_bytes);
        text_if_any("md5_cksum", spec.md5);
        out_.integer("status", status_of(file));
        out_.flag("executable", spec.executable);
        out_.flag("uploaded", file.state == FileState::uploaded);
        out_.flag("sticky", spec.sticky || file.own);
        if (file.sticky_until) out_.real("sticky_expire_time", unix_seconds(now_.to_wall(*file.sticky_until)));
        out_.flag("gzip_when_done", spec.gzip_when_done);
        out_.flag("download_gzipped", spec.download_gzipped);
        out_.flag("signature_required", !file.own && (file.signature_checked || programs_.contains(spec.name)));
        if (!spec.signature.empty()) out_.lines("file_signature", spec.signature);
        for (const std::string& url : spec.download_urls) out_.text("download_url", url);
        // It would wait for ever to upload an optional output that the task did not write.
        if (file.state != FileState::absent || !finished_outputs_.contains(spec.name)) {
            for (const std::string& url : spec.upload_urls) out_.text("upload_url", url);
        }
        if (!spec.upload_certificate.empty()) out_.lines("xml_signature", spec.upload_certificate);
        if (file.state == FileState::failed) text_if_any("error_msg", file.error.substr(0, 160));
        write_transfer(file);
        out_.close();
    }

    void write_transfer(const File& file) {
        if (!awaits_transfer(file)) return;
        out_.open("persistent_file_xfer");
        out_.integer("num_retries", file.failures);
        // From this the stock client counts the days after which it gives a transfer up.
        out_.real("first_request_time", unix_seconds(file.first_tried == WallTime() ? now_.wall : file.first_tried));
        out_.real("time_so_far", file.transfer_time.count());
        out_.boolean("is_upload", file.state == FileState::to_upload);
        out_.close();
    }

    void write_version(VersionSpec version) {
        if (!check_file_name(version.file_prefix)) version.file_prefix.clear();
        std::erase_if(version.files, [](const FileRef& ref) { return !check_names({ref}); });
        write_app_version(out_, version, WithFiles::yes);
    }

    void write_workunit(const Task& task) {
        const TaskSpec& spec = task.spec;
        const VersionKey& key = state_.versions.at(task.version).spec.key;
        out_.open("workunit");
        out_.text("name", spec.workunit);
        out_.text("app_name", key.app);
        out_.integer("version_num", key.number);
        if (spec.fpops_estimate > 0) out_.real("rsc_fpops_est", spec.fpops_estimate);
        out_.real("rsc_memory_bound", spec.memory_bound_bytes);
        // To us 0 is no limit, and the stock client would abort the task at once.
        out_.real("rsc_fpops_bound", spec.fpops_bound > 0 ? spec.fpops_bound : 1e24);
        out_.real("rsc_disk_bound", spec.disk_bound_bytes > 0 ? spec.disk_bound_bytes : 1e15);
        text_if_any("command_line", spec.command_line);
        text_if_any("holdfast_device", spec.only_device);
        write_refs(spec.inputs);
        write_remainder(out_, remainder_, remainder_key("workunit", project_.url, spec.workunit));
        out_.close();
    }

    void write_outcome(const Task& task, const Outcome& outcome) {
        out_.real("final_cpu_time", task.saved.cpu.count());
        out_.real("final_elapsed_time", task.saved.elapsed.count());
        out_.integer("exit_status", outcome.exit_status);
        write_peaks(out_, outcome);
        out_.real("completed_time", unix_seconds(outcome.time == WallTime() ? now_.wall : outcome.time));
        out_.flag("ready_to_report", task.stage != Stage::uploading);
        write_markup(out_, "stderr_out", stderr_out_body(outcome));
    }

    void write_result(const Task& task) {
        out_.open("result");
        out_.text("name", task.spec.name);
        out_.text("wu_name", task.spec.workunit);
        out_.integer("state", state_number(task));
        write_version_key(out_, state_.versions.at(task.version).spec.key);
        out_.real("report_deadline", unix_seconds(task.spec.deadline));
        out_.real("received_time", unix_seconds(task.received));
        out_.flag("suspended_via_gui", task.suspended && !task.suspended_until);
        out_.flag("report_immediately", task.spec.report_immediately);
        if (task.outcome) write_outcome(task, *task.outcome);
        write_refs(task.spec.outputs, true);
        out_.close();
    }

    xml::Writer& out_;
    const State& state_;
    const Project& project_;
    const Remainder& remainder_;
    Now now_;
    std::vector<const VersionSpec*> versions_;
    std::vector<const Task*> tasks_;
    NameSet programs_;
    NameSet inputs_;
    NameSet finished_outputs_;
    NameSet written_;  // files
};

}  // namespace

void write_work(xml::Writer& out, const State& state, const Project& project, const Remainder& remainder, Now now) {
    WorkWriter(out, state, project, remainder, now).run();
}

}  // namespace holdfast::stock
