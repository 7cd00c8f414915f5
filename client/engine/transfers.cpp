#include "client/engine/transfers.h"

#include <algorithm>

#include "client/policy/contact.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using How = TransferEnd::How;

constexpr int failures_of_an_outage = 3;  // in a row, of any of a project's files

int error_code(How how) {
    switch (how) {
        case How::damaged: return exit_code::md5_failed;
        case How::bad_signature: return exit_code::signature_failed;
        default: return exit_code::http_permanent;
    }
}

}  // namespace

Transfers::Transfers(Context& context, std::function<void(FileId)> settled)
    : context_(context), settled_(std::move(settled)) {}

void Transfers::download(FileId id, bool must_be_signed) {
    enqueue(id, Way::down, must_be_signed);
}

void Transfers::upload(FileId id) {
    enqueue(id, Way::up, false);
}

void Transfers::enqueue(FileId id, Way way, bool must_be_signed) {
    const File& file = context_.state().files.at(id);
    const auto [job, added] = jobs_.try_emplace(id, Job{{file.project, way}});
    job->second.must_be_signed |= must_be_signed;
    if (added) lines_[job->second.line].waiting.emplace(file.retry_at, id);
}

void Transfers::interrupt(FileId id) {
    Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    context_.ports.servers.cancel(id);
    job.active = false;
    --line.active;
    active_.erase(id);
    line.waiting.emplace(context_.state().files.at(id).retry_at, id);
}

void Transfers::drop(FileId id) {
    const auto job = jobs_.find(id);
    if (job == jobs_.end()) return;
    if (job->second.active) interrupt(id);
    lines_.at(job->second.line).waiting.erase({context_.state().files.at(id).retry_at, id});
    jobs_.erase(job);
}

void Transfers::retry_now(ProjectId project) {
    for (auto& [key, line] : lines_) {
        if (key.first != project) continue;
        line.outage = {};
        for (const auto& [time, id] : std::exchange(line.waiting, {})) {
            if (time != MonoTime()) context_.ledger.edit(id).retry_at = {};
            line.waiting.emplace(MonoTime(), id);
        }
    }
}

void Transfers::retry_now(FileId id) {
    const Job& job = jobs_.at(id);
    if (job.active) return;
    Line& line = lines_.at(job.line);
    line.outage = {};
    line.waiting.erase({std::exchange(context_.ledger.edit(id).retry_at, {}), id});
    line.waiting.emplace(MonoTime(), id);
}

void Transfers::abandon(FileId id) {
    constexpr int transfer_aborted = -197;
    drop(id);
    File& file = context_.ledger.edit(id);
    file.state = FileState::failed;
    file.error_code = transfer_aborted;
    file.error = "the user aborted the transfer";
    file.failures = file.damaged_copies = 0;
    file.retry_at = {};
    context_.say(file.project, "Aborted the transfer of " + file.spec.name);
    settled_(id);
}

MonoTime Transfers::outage_until(ProjectId project, bool uploads) const {
    const auto line = lines_.find({project, uploads ? Way::up : Way::down});
    return line == lines_.end() ? MonoTime() : line->second.outage.until;
}

std::map<FileId, TransferProgress> Transfers::progress() const {
    std::map<FileId, TransferProgress> all;
    for (const FileId id : active_) all[id] = context_.ports.servers.progress(id).value_or(TransferProgress());
    return all;
}

void Transfers::step(Agenda& agenda) {
    if (context_.network_stopped()) {
        while (!active_.empty()) interrupt(*active_.begin());
        return;
    }
    const MonoTime now = context_.now().mono;
    const Options& options = context_.settings.options;
    std::map<Way, int> active;
    for (const auto& [key, line] : lines_) active[key.second] += line.active;
    for (auto& [key, line] : lines_) {
        while (!line.waiting.empty() && line.active < std::max(1, options.max_file_xfers_per_project) &&
               active[key.second] < std::max(1, options.max_file_xfers)) {
            const auto [retry_at, id] = *line.waiting.begin();
            if (const MonoTime due = std::max(retry_at, line.outage.until); due > now) {
                agenda.at(due);
                break;
            }
            line.waiting.erase(line.waiting.begin());
            ++line.active;
            ++active[key.second];
            begin(id);
        }
    }
}

void Transfers::begin(FileId id) {
    const File& file = context_.state().files.at(id);
    const Project& project = context_.project(file.project);
    Job& job = jobs_.at(id);
    job.active = true;
    job.checking_signature = job.must_be_signed;
    active_.insert(id);

    const bool down = job.line.second == Way::down;
    const auto& urls = down ? file.spec.download_urls : file.spec.upload_urls;
    const std::string& url = urls.at(static_cast<std::size_t>(file.failures) % urls.size());
    const auto done = [this, id](const TransferEnd& end) { ended(id, end); };
    if (!down) return context_.ports.servers.upload({id, directory_name(project.url), file.spec, url}, done);
    const auto key = job.must_be_signed ? std::optional(project.code_sign_key) : std::nullopt;
    context_.ports.servers.download({id, directory_name(project.url), file.spec, url, key}, done);
}

bool Transfers::is_final(const File& file, const TransferEnd& end, Way way) const {
    const auto addresses = std::ssize(way == Way::down ? file.spec.download_urls : file.spec.upload_urls);
    switch (end.how) {
        case How::done: return true;
        case How::refused: return way == Way::up || file.failures >= addresses;
        case How::damaged:
        case How::bad_signature: return file.damaged_copies >= 2;
        // The count keeps a jump of the clock from ending it.
        case How::foreign:
        case How::transient: return file.failures >= 300 && context_.now().wall - file.first_tried > 90 * 24h;
    }
    return true;
}

void Transfers::retry(FileId id, const TransferEnd& end) {
    File& file = context_.ledger.edit(id);
    const Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    const MonoTime now = context_.now().mono;
    Random& random = context_.ports.random;
    const Seconds delay = end.how == How::transient ? transfer_backoff(file.failures, random.uniform()) : Seconds();
    file.retry_at = now + delay;
    line.waiting.emplace(file.retry_at, id);
    if (end.how == How::transient && line.outage.until <= now && ++line.outage.failures >= failures_of_an_outage) {
        const int rounds = std::min(line.outage.failures - failures_of_an_outage + 1, 4);
        line.outage.until = now + transfer_backoff(rounds, random.uniform());
    }
    context_.say(file.project, fmt::format("Could not {} {}: {}. Trying again {}",
                                           job.line.second == Way::down ? "download" : "upload", file.spec.name,
                                           end.message, delay > 0s ? "in " + describe(delay) : "now"));
}

void Transfers::ended(FileId id, const TransferEnd& end) {
    context_.nudge();
    Job& job = jobs_.at(id);
    Line& line = lines_.at(job.line);
    const Way way = job.line.second;
    job.active = false;
    --line.active;
    active_.erase(id);

    File& file = context_.ledger.edit(id);
    if (end.how != How::done) {
        if (file.failures++ == 0) file.first_tried = context_.now().wall;
        if (end.how == How::damaged || end.how == How::bad_signature) ++file.damaged_copies;
    }
    file.error = end.message;
    if (!is_final(file, end, way)) return retry(id, end);

    if (end.how == How::done) {
        line.outage = {};
        file.state = way == Way::down ? FileState::present : FileState::uploaded;
        file.signature_checked = job.checking_signature;
        if (way == Way::down) file.spec.bytes = end.bytes;
        context_.say(file.project, fmt::format("{} {}", way == Way::down ? "Downloaded" : "Uploaded", file.spec.name));
    } else {
        file.state = FileState::failed;
        file.error_code = error_code(end.how);
        context_.say(file.project,
                     fmt::format("Gave up {} {}: {}", way == Way::down ? "downloading" : "uploading", file.spec.name,
                                 end.message),
                     Severity::error);
    }
    file.failures = file.damaged_copies = 0;
    file.retry_at = {};
    jobs_.erase(id);
    settled_(id);
}

}  // namespace holdfast
