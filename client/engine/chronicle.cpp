#include "client/engine/chronicle.h"

#include <algorithm>

namespace holdfast {
namespace {

constexpr std::size_t spells_kept = 2000;
constexpr std::size_t stderr_kept_of_success = std::size_t{4} << 10;
constexpr std::size_t stderr_kept_of_failure = std::size_t{32} << 10;

bool computes_on(const Run& run, const DeviceId& card) {
    return run.phase == Phase::running &&
           std::any_of(run.claims.begin(), run.claims.end(), [&](const Claim& claim) { return claim.card == card; });
}

}  // namespace

void record_end(Context& context, TaskId id) {
    const Task& task = context.task(id);
    const Project& project = context.project(task.project);
    const Outcome& outcome = *task.outcome;
    const std::string& text = outcome.stderr_text;
    const std::size_t kept = outcome.succeeded() ? stderr_kept_of_success : stderr_kept_of_failure;
    context.ledger.record(EndedTask{.project_url = project.url,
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

void Chronicle::step() {
    const WallTime now = context_.now().wall;
    std::erase_if(open_, [&](const Spell& spell) {
        const auto run = context_.runs.find(spell.task);
        if (run != context_.runs.end() && computes_on(run->second, spell.device)) return false;
        closed_.emplace_back(spell).to = now;
        if (closed_.size() > spells_kept) closed_.pop_front();
        return true;
    });
    for (const auto& entry : context_.runs) {
        const Run& run = entry.second;
        if (run.phase != Phase::running) continue;
        for (const Claim& claim : run.claims) {
            const auto same = [&](const Spell& spell) { return spell.task == run.task && spell.device == claim.card; };
            if (std::none_of(open_.begin(), open_.end(), same))
                open_.push_back({claim.card, run.task, context_.task(run.task).spec.name, now});
        }
    }
}

std::vector<Spell> Chronicle::spells() const {
    std::vector<Spell> all(closed_.begin(), closed_.end());
    all.insert(all.end(), open_.begin(), open_.end());
    return all;
}

}  // namespace holdfast
