#include "client/core/engine/tasks/task_history.h"

#include <algorithm>

namespace holdfast {
namespace {

constexpr std::size_t spells_kept = 2000;
constexpr std::size_t stderr_kept_of_success = std::size_t{4} << 10;
constexpr std::size_t stderr_kept_of_failure = std::size_t{32} << 10;

}  // namespace

void record_end(Context& context, TaskId id) {
    const Task& task = context.task(id);
    const Project& project = context.project(task.project);
    const Outcome& outcome = *task.outcome;
    const std::string& text = outcome.stderr_text;
    const std::size_t kept = outcome.succeeded() ? stderr_kept_of_success : stderr_kept_of_failure;
    context.indexed.record(EndedTask{.project_url = project.url,
                                     .name = task.spec.name,
                                     .project = project.title(),
                                     .application = label(context.version(task.version)),
                                     .device = task.home.empty() ? DeviceId() : task.home.front(),
                                     .received = task.received,
                                     .ended = outcome.time,
                                     .progress = task.saved,
                                     .restarts = task.attempts.restarts,
                                     .state = outcome.state,
                                     .exit_status = outcome.exit_status,
                                     .cause = outcome.message,
                                     .stderr_tail = text.substr(text.size() - std::min(text.size(), kept))});
}

// Both the runs and the open spells are in the order of their tasks, so one walk compares them.
void TaskHistory::step() {
    const WallTime now = context_.now().wall;
    auto spell = open_.begin();
    const auto close_one = [&] {
        closed_.emplace_back(std::move(spell->second)).to = now;
        if (closed_.size() > spells_kept) closed_.pop_front();
        spell = open_.erase(spell);
    };
    for (const auto& [id, run] : context_.runs) {
        if (run.phase != Phase::running) continue;
        while (spell != open_.end() && spell->first < id) close_one();
        for (const Claim& claim : run.claims) {
            while (spell != open_.end() && spell->first == id && spell->second.device != claim.card) close_one();
            if (spell == open_.end() || spell->first != id)
                spell = open_.emplace_hint(spell, id, BusyPeriod{claim.card, id, context_.task(id).spec.name, now});
            ++spell;
        }
    }
    while (spell != open_.end()) close_one();
}

std::vector<BusyPeriod> TaskHistory::spells() const {
    std::vector<BusyPeriod> all(closed_.begin(), closed_.end());
    for (const auto& [id, spell] : open_) all.push_back(spell);
    return all;
}

}  // namespace holdfast
