#include "client/core/engine/tasks/slot_prefetch.h"

#include <algorithm>

namespace holdfast {

// With many cards, one answer does for several starts, as long as it foresaw those and the tasks that are next now.
bool SlotPrefetch::lasts(const Snapshot& snapshot, const Plan& plan, const std::vector<TaskId>& running) const {
    constexpr int plenty = 4;
    const auto left = std::count_if(next_.begin(), next_.end(), [&](TaskId id) {
        const auto task = snapshot.state.tasks.find(id);
        return task != snapshot.state.tasks.end() && task->second.stage == Stage::computing &&
               !task->second.suspended && !snapshot.runs.contains(id);
    });
    const auto is_foreseen = [&](TaskId id) { return std::binary_search(known_.begin(), known_.end(), id); };
    return left >= plenty && std::all_of(running.begin(), running.end(), is_foreseen) &&
           std::all_of(plan.rivals.begin(), plan.rivals.end(),
                       [&](const Plan::Rival& rival) { return !rival.on_cards || is_foreseen(rival.task); });
}

// Which tasks come next changes when one starts on a card, or when others become ready.
std::vector<TaskId> SlotPrefetch::step(const Snapshot& snapshot, const Plan& plan, const Forecast& forecast) {
    std::vector<TaskId> running;
    for (const auto& [id, run] : snapshot.runs) {
        if (run.phase == Phase::running && !run.claims.empty()) running.push_back(id);
    }
    if (running.empty() || lasts(snapshot, plan, running)) return {};
    std::vector<TaskId> signs = std::move(running);
    for (const Plan::Rival& rival : plan.rivals) {
        if (rival.on_cards) signs.push_back(rival.task);
    }
    const auto tasks = std::ssize(signs);
    for (const auto& [id, backlog] : snapshot.queue.backlogs)
        signs.push_back(TaskId{static_cast<std::int64_t>(std::min(backlog.ready.size(), signs.size()))});
    if (std::exchange(signs_, signs) == signs) return {};
    next_ = next_on_cards(snapshot, forecast);
    known_ = next_;
    known_.insert(known_.end(), signs.begin(), signs.begin() + tasks);
    std::sort(known_.begin(), known_.end());
    return next_;
}

}  // namespace holdfast
