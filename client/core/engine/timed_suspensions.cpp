#include "client/core/engine/timed_suspensions.h"

namespace holdfast {

TimedSuspensions::TimedSuspensions(Context& context) : context_(context) {
    for (const auto& [id, task] : context.state().tasks) {
        if (task.suspended_until) tasks_.insert(id);
    }
}

std::optional<MonoTime> TimedSuspensions::end_of(std::optional<Seconds> duration) const {
    return duration ? std::optional(context_.now().mono + *duration) : std::nullopt;
}

Status TimedSuspensions::set(ProjectId id, bool suspended, std::optional<Seconds> duration) {
    if (!context_.state().projects.contains(id)) return fail("there is no such project");
    Project& project = context_.indexed.edit(id);
    project.suspended = suspended;
    project.suspended_until = end_of(duration);
    return {};
}

Status TimedSuspensions::set(TaskId id, bool suspended, std::optional<Seconds> duration) {
    if (!context_.state().tasks.contains(id)) return fail("there is no such task");
    context_.indexed.edit(id, [&](Task& task) {
        task.suspended = suspended;
        task.suspended_until = end_of(duration);
    });
    if (duration) tasks_.insert(id);
    return {};
}

void TimedSuspensions::step(NextWake& next_wake) {
    const auto review = [&](const auto& subject) {
        if (subject.suspended_until && *subject.suspended_until <= context_.now().mono) (void)set(subject.id, false);
        next_wake.at(subject.suspended_until);
        return subject.suspended_until.has_value();
    };
    for (const auto& [id, project] : context_.state().projects) review(project);
    std::erase_if(tasks_,
                  [&](TaskId id) { return !context_.state().tasks.contains(id) || !review(context_.task(id)); });
}

}  // namespace holdfast
