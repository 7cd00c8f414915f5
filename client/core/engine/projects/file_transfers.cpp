#include "client/core/engine/projects/file_transfers.h"

#include <algorithm>

#include "client/core/policy/work_fetch/rpc_backoff.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using How = TransferEnd::How;

int error_code(How how) {
    switch (how) {
        case How::damaged: return exit_code::md5_failed;
        case How::bad_signature: return exit_code::signature_failed;
        case How::lost: return exit_code::output_absent;
        default: return exit_code::http_permanent;
    }
}

}  // namespace

void FileTransfers::download(FileId id, bool must_be_signed) {
    enqueue(id, Way::down).must_be_signed |= must_be_signed;
}

void FileTransfers::upload(FileId id, bool from_start) {
    enqueue(id, Way::up).from_start = from_start;
}

FileTransfers::Job& FileTransfers::enqueue(FileId id, Way way) {
    const File& file = state_.file(id);
    const auto [job, added] = jobs_.try_emplace(id, Job{{file.project, way}});
    if (added) lines_[job->second.line].waiting.emplace(file.retry_at, id);
    return job->second;
}

void FileTransfers::interrupt(FileId id) {
    Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    servers_.cancel(id);
    job.active = false;
    --line.active;
    active_.erase(id);
    line.waiting.emplace(state_.file(id).retry_at, id);
}

void FileTransfers::drop(FileId id) {
    const auto job = jobs_.find(id);
    if (job == jobs_.end()) return;
    if (job->second.active) interrupt(id);
    lines_.at(job->second.line).in_doubt.erase(id);
    lines_.at(job->second.line).waiting.erase({state_.file(id).retry_at, id});
    jobs_.erase(job);
}

void FileTransfers::retry_now(ProjectId project) {
    for (auto& [key, line] : lines_) {
        if (key.first != project) continue;
        line.outage = {};
        for (const auto& [time, id] : std::exchange(line.waiting, {})) {
            if (time != MonoTime()) state_.edit(id).retry_at = {};
            line.waiting.emplace(MonoTime(), id);
        }
    }
}

void FileTransfers::retry_now(FileId id) {
    const Job& job = jobs_.at(id);
    if (job.active) return;
    lines_.at(job.line).outage = {};
    retry_at(id, {});
}

void FileTransfers::retry_at(FileId id, MonoTime time) {
    Line& line = lines_.at(jobs_.at(id).line);
    line.waiting.erase({std::exchange(state_.edit(id).retry_at, time), id});
    line.waiting.emplace(time, id);
}

void FileTransfers::abandon(FileId id) {
    constexpr int transfer_aborted = -197;
    File& file = state_.edit(id);
    file.error_code = transfer_aborted;
    file.error = "the user aborted the transfer";
    log_.write(file.project, "Aborted the transfer of " + file.spec.name);
    settle(id, FileState::failed);
}

void FileTransfers::settle(FileId id, FileState state) {
    drop(id);
    File& file = state_.edit(id);
    file.state = state;
    file.failures = file.damaged_copies = 0;
    file.retry_at = {};
    settled_(id);
}

std::optional<Reason> FileTransfers::trouble(ProjectId project, bool uploads) const {
    const Snapshot snapshot = snapshot_();
    if (snapshot.network_stopped) return snapshot.network_stopped;
    if (!uploads && snapshot.disk_state != DiskState::roomy) return Reason{Why::no_disk_space};
    const auto found = lines_.find({project, uploads ? Way::up : Way::down});
    if (found == lines_.end() || found->second.error.empty() || found->second.waiting.empty()) return std::nullopt;
    const Line& line = found->second;
    return Reason{uploads ? Why::uploading : Why::downloading,
                  {},
                  line.error,
                  std::max(line.outage.until, line.waiting.begin()->first)};
}

bool FileTransfers::awaits_contact(ProjectId project) const {
    const auto line = lines_.find({project, Way::down});
    return line != lines_.end() && std::any_of(line->second.in_doubt.begin(), line->second.in_doubt.end(),
                                               [&](FileId id) { return wants_contact(jobs_.at(id).bad); });
}

void FileTransfers::scheduler_answered(ProjectId project, MonoTime asked) {
    project_reached(project, asked, false);
}

void FileTransfers::project_reached(ProjectId project, MonoTime asked, bool by_a_file) {
    const auto line = lines_.find({project, Way::down});
    if (line == lines_.end()) return;
    const MonoTime now = clock_.now().mono;
    for (const FileId id : std::set(line->second.in_doubt)) {
        const auto job = jobs_.find(id);  // giving one file up can end another's task
        if (job == jobs_.end() || job->second.bad.last > asked) continue;
        BadAnswers& bad = job->second.bad;
        line->second.in_doubt.erase(id);
        bad.other_file_arrived |= by_a_file;
        const File& file = state_.file(id);
        if (is_projects_fault(bad)) {
            log_.write(project, fmt::format("Gave up downloading {}: {}", file.spec.name, file.error), Severity::error);
            settle(id, FileState::failed);
            continue;
        }
        if (!bad.project_reached) bad.project_reached = now;
        if (!job->second.active) retry_at(id, std::min(file.retry_at, std::max(now, earliest_last_answer(bad))));
    }
}

MonoTime FileTransfers::outage_until(ProjectId project, bool uploads) const {
    const auto line = lines_.find({project, uploads ? Way::up : Way::down});
    return line == lines_.end() ? MonoTime() : line->second.outage.until;
}

std::map<FileId, TransferProgress> FileTransfers::progress() const {
    std::map<FileId, TransferProgress> all;
    for (const FileId id : active_) all[id] = servers_.progress(id).value_or(TransferProgress());
    return all;
}

void FileTransfers::note_stuck_uploads() {
    const std::size_t devices = std::max<std::size_t>(snapshot_().host.cpus, state_.devices().size());
    std::set<ProjectId> stuck;
    for (const auto& [key, line] : lines_) {
        if (key.second == Way::up && are_uploads_stuck(line.outage.failures, line.waiting.size(), devices))
            stuck.insert(key.first);
    }
    if (stuck == uploads_stuck_) return;
    uploads_stuck_ = std::move(stuck);
    clock_.replan_now();
}

void FileTransfers::step(NextWake& next_wake) {
    const Snapshot snapshot = snapshot_();
    const bool stopped = snapshot.network_stopped.has_value();
    const bool no_room = snapshot.disk_state != DiskState::roomy;
    if (stopped || no_room) {
        for (const FileId id : std::set(active_)) {
            if (stopped || jobs_.at(id).line.second == Way::down) interrupt(id);
        }
    }
    note_stuck_uploads();
    if (stopped) return;
    const MonoTime now = clock_.now().mono;
    const Options& options = settings_.options;
    std::map<Way, int> active;
    for (const auto& [key, line] : lines_) active[key.second] += line.active;
    for (auto& [key, line] : lines_) {
        if (no_room && key.second == Way::down) continue;
        while (!line.waiting.empty() && line.active < std::max(1, options.max_file_xfers_per_project) &&
               active[key.second] < std::max(1, options.max_file_xfers)) {
            const auto [retry_at, id] = *line.waiting.begin();
            if (const MonoTime due = std::max(retry_at, line.outage.until); due > now) {
                next_wake.at(due);
                break;
            }
            line.waiting.erase(line.waiting.begin());
            ++line.active;
            ++active[key.second];
            begin(id);
        }
    }
}

void FileTransfers::begin(FileId id) {
    const File& file = state_.file(id);
    const Project& project = state_.project(file.project);
    Job& job = jobs_.at(id);
    job.active = true;
    job.checking_signature = job.must_be_signed;
    active_.insert(id);

    const bool down = job.line.second == Way::down;
    const auto& urls = down ? file.spec.download_urls : file.spec.upload_urls;
    const std::string& url = urls.at(static_cast<std::size_t>(file.failures) % urls.size());
    job.url = url;
    job.began = clock_.now().mono;
    const auto done = [this, id](const TransferEnd& end) { ended(id, end); };
    if (!down) {
        return servers_.upload({id, directory_name(project.url), file.spec, url, job.from_start, file.failures}, done);
    }
    const auto key = job.must_be_signed ? std::optional(project.code_sign_key) : std::nullopt;
    servers_.download({id, directory_name(project.url), file.spec, url, key}, done);
}

void FileTransfers::note_bad_answer(FileId id, const TransferEnd& end) {
    Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    line.in_doubt.erase(id);
    if (end.how == How::transient) {
        job.bad = {};
        return;
    }
    File& file = state_.edit(id);
    file.error_code = error_code(end.how);
    job.bad.last = clock_.now().mono;
    if (job.bad.count++ == 0) job.bad.first = job.bad.last;
    job.bad.foreign = end.how == How::foreign;
    job.bad.retried_since = job.bad.project_reached && job.began >= *job.bad.project_reached;
    if (job.bad.count >= std::ssize(file.spec.download_urls)) line.in_doubt.insert(id);  // each mirror has been tried
}

void FileTransfers::retry(FileId id, const TransferEnd& end) {
    File& file = state_.edit(id);
    const Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    const MonoTime now = clock_.now().mono;
    const bool is_outage = end.how == How::transient || end.how == How::foreign;
    const bool at_once = !is_outage && file.failures <= std::ssize(file.spec.download_urls);
    if (is_outage && line.outage.until <= now && ++line.outage.failures >= failures_of_an_outage)
        line.outage.until = now + outage_backoff(line.outage.failures, random_.uniform());
    const MonoTime asked = servers_.not_before(job.url);
    line.outage.until = std::max(line.outage.until, asked);
    line.error = end.message;
    const Seconds delay = std::max(at_once ? 0s : transfer_backoff(file.failures, random_.uniform()), asked - now);
    retry_at(id, now + delay);
    log_.write(file.project,
               fmt::format("Could not {} {}: {}. Trying again {}", job.line.second == Way::down ? "download" : "upload",
                           file.spec.name, end.message, delay > 0s ? "in " + describe(delay) : "now"));
}

void FileTransfers::ended(FileId id, const TransferEnd& end) {
    clock_.replan_soon();
    Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    const bool down = job.line.second == Way::down;
    job.active = false;
    --line.active;
    active_.erase(id);
    traffic_.record_transfer(end, !down);

    File& file = state_.edit(id);
    const ProjectId project = file.project;
    file.error = end.message;
    file.transfer_time += end.elapsed;
    file.transferred_bytes = std::min(file.transferred_bytes + end.moved_bytes, file.spec.bytes);
    if (end.how == How::done) {
        line.outage = {};
        line.error.clear();
        file.signature_checked = job.checking_signature;
        if (down) file.spec.bytes = end.bytes;
        if (down && file.spec.md5.empty()) file.spec.md5 = end.md5;
        log_.write(project, fmt::format("{} {}", down ? "Downloaded" : "Uploaded", file.spec.name));
        const MonoTime began = job.began;
        settle(id, down ? FileState::present : FileState::uploaded);
        if (down && end.moved_bytes > 0) project_reached(project, began, true);
        return;
    }
    if (file.failures++ == 0) file.first_tried = clock_.now().wall;
    const bool too_long = has_failed_too_long(file.failures, clock_.now().wall - file.first_tried);
    if (too_long || end.how == How::lost || (!down && end.how == How::refused)) {
        file.error_code = error_code(end.how);
        const char* const verb = end.how == How::lost ? "Could not upload"
                                 : down               ? "Gave up downloading"
                                                      : "Gave up uploading";
        log_.write(project, fmt::format("{} {}: {}", verb, file.spec.name, end.message), Severity::error);
        return settle(id, FileState::failed);
    }
    if (down) note_bad_answer(id, end);
    retry(id, end);
}

}  // namespace holdfast
