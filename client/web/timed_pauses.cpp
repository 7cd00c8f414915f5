#include "client/web/timed_pauses.h"

#include <algorithm>

#include "api/base/log.h"

namespace holdfast::web {
namespace {

using http::Json;

constexpr Seconds wait_after_failure{60};

}  // namespace

TimedPauses::TimedPauses(Loop& loop, Control& control, const Path& directory)
    : control_(control), file_(directory / "timed_pauses.json"), timer_(Watch::timer(loop, [this] { review(); })) {
    load();
    changed();
}

// A wait comes back no longer than it was, whatever the clock did.
void TimedPauses::load() {
    const auto stored = read_file(file_).and_then(Json::parse);
    if (!stored) {
        if (stored.error().system_code == ENOENT) return;
        return log_line(stdout, "---",
                        fmt::format("Timed pauses will not end by themselves, as {} cannot be read: {}", file_.native(),
                                    stored.error().message));
    }
    const Now now = control_.now();
    const double since = std::max(unix_seconds(now.wall), (*stored)["time"].number());
    for (const Json& pause : (*stored)["pauses"].items()) {
        const Seconds left(std::max(0.0, pause["until"].number() - since));
        ends_[{pause["project_url"].text(), pause["task_name"].text()}] = now.mono + left;
    }
}

Json TimedPauses::list() const {
    const Now now = control_.now();
    std::vector<Json> pauses;
    pauses.reserve(ends_.size());
    for (const auto& [subject, end] : ends_) {
        pauses.push_back(Json::object({{"project_url", subject.first},
                                       {"task_name", http::text_or_null(subject.second)},
                                       {"until", unix_seconds(now.wall + (end - now.mono))}}));
    }
    return Json::object({{"time", unix_seconds(now.wall)}, {"pauses", pauses}});
}

Status TimedPauses::save() const {
    return write_file(file_, list().dump(2) + '\n', Sync::yes);
}

Status TimedPauses::set(const Subject& subject, std::optional<Seconds> duration) {
    if (!duration && !ends_.contains(subject)) return {};
    auto before = ends_;
    ends_.erase(subject);
    if (duration) ends_[subject] = control_.now().mono + *duration;
    Status saved = save();
    if (!saved) ends_ = std::move(before);
    changed();
    return saved;
}

void TimedPauses::changed() {
    if (!ends_.empty()) timer_.fire_after(Seconds(0));
}

bool TimedPauses::is_over(const Subject& subject, MonoTime& end) {
    const Project* const project = control_.find_project(subject.first);
    if (project == nullptr) return true;
    const Task* const task = subject.second.empty() ? nullptr : control_.find_task(project->id, subject.second);
    const bool suspended = subject.second.empty() ? project->suspended : task != nullptr && task->suspended;
    if (!suspended) return true;
    if (control_.now().mono < end) return false;
    end = control_.now().mono + wait_after_failure;
    return (task != nullptr ? control_.command(task->id, TaskCommand::resume)
                            : control_.command(project->id, ProjectCommand::resume))
        .has_value();
}

void TimedPauses::review() {
    const std::size_t before = ends_.size();
    std::optional<MonoTime> next;
    for (auto entry = ends_.begin(); entry != ends_.end();) {
        if (is_over(entry->first, entry->second)) {
            entry = ends_.erase(entry);
        } else {
            next = std::min(entry->second, next.value_or(entry->second));
            ++entry;
        }
    }
    if (ends_.size() != before) (void)save();  // what stays in the file is reviewed again at the next start
    if (next) timer_.fire_after(*next - control_.now().mono);
}

}  // namespace holdfast::web
