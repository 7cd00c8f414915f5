#include "tests/sim/promises.h"

#include <algorithm>

#include "client/core/policy/device_eligibility.h"
#include "tests/sim/breach.h"

namespace holdfast::sim {

void Promises::check(const Control& client) {
    const State& state = client.state();
    refusals_.clear();
    doubted_.clear();
    for (const auto& [id, device] : state.devices) {
        const DeviceView view = client.view(device);
        require(view.used <= whole_card, id + " is over-committed");
        const bool in_use = std::any_of(view.tasks.begin(), view.tasks.end(), [&](TaskId task) {
            return client.view(state.tasks.at(task)).activity == Activity::running;
        });
        require(in_use != view.reason.has_value(), id + " is idle with no reason, or has one while it works");
        if (view.reason) check_reason(client, device, *view.reason);
    }
    earlier_.swap(doubted_);
}

void Promises::check_reason(const Control& client, const Device& device, const Reason& reason) {
    const auto gpu = std::find_if(computer_.gpus.begin(), computer_.gpus.end(),
                                  [&](const Gpu& one) { return one.card.id == device.card.id; });
    // A task for several cards may keep this one idle for a reason that concerns another.
    const bool of_another =
        name_of(reason.why).starts_with("card_") && !reason.subject.empty() && reason.subject != label(device);
    if (gpu == computer_.gpus.end() || of_another) return;

    const Grounds grounds{computer_, internet_, disk_, client, device, *gpu};
    const auto weigh = [&](const Reason& given, const Project* project) {
        const Doubt grace = grounds.doubt(given, project);
        if (!grace) return;
        const Matter matter{device.card.id, project ? project->id : ProjectId(), *grace};
        const MonoTime now = client.now().mono;
        const MonoTime since = doubted_[matter] = earlier_.try_emplace(matter, now).first->second;
        require(now - since < *grace,
                device.card.id + " is idle for a reason that does not hold: " + std::string(name_of(given.why)));
    };
    const auto& projects = client.state().projects;
    const Project* subject = projects.size() == 1 ? &projects.begin()->second : nullptr;
    for (const auto& [id, project] : projects) subject = project.title() == reason.subject ? &project : subject;
    weigh(reason, reason.why != Why::no_tasks ? subject : nullptr);
    if (reason.why != Why::no_tasks) return;

    // This one stands for each project's reason.
    for (const auto& [id, project] : projects) {
        if (is_excluded(client.settings(), project, device)) continue;
        if (!refusals_.contains(id)) refusals_[id] = client.view(project).not_asking;
        weigh(refusals_.at(id).at(device.card.resource), &project);
    }
}

}  // namespace holdfast::sim
