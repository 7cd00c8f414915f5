// How the client would work differently under other settings, in words.
#include <algorithm>
#include <map>

#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/resource_usage.h"
#include "client/formats/settings/check.h"
#include "client/rpc/json/handlers.h"

namespace holdfast::web {
namespace {

using Facts = std::map<std::string, std::string>;  // what each thing is, by its name in a sentence

// By the rules that start tasks.
Facts behaviour_with(const Control& control, const Settings& chosen) {
    const Queue queue;
    const std::map<TaskId, ActiveTask> runs;
    const HostInfo host = control.view().host;
    const std::set<TaskId> preempted;
    const Snapshot snapshot{control.state(), queue, runs, preempted, chosen, host, control.now()};
    Facts facts{{"CPUs to use", std::to_string(usable_cpus(snapshot))}};
    for (const auto& [id, device] : control.state().devices) {
        const auto reason = ruled_out(snapshot, device);
        facts[label(device)] = reason ? "left out, because " + describe(*reason, snapshot.now.mono) : "in use";
        const DeviceSetting card = setting_for(chosen, device);
        for (const auto& [version_id, version] : control.state().versions) {
            const Tuning tuning = tuning_of(snapshot, version);
            if (reason || !tuning.usage.on_cards() || tuning.usage.resource != device.card.resource) continue;
            Share count = unsuited(snapshot, version, device) ? 0 : whole_card / share_of(tuning.usage, card);
            for (const int limit : {card.max_tasks, tuning.app_limit, tuning.project_limit}) {
                if (limit > 0) count = std::min<Share>(count, limit);
            }
            facts[fmt::format("Tasks of {} at once on {}", label(version), label(device))] = std::to_string(count);
        }
    }
    return facts;
}

std::vector<std::string> sentences_for(const Settings& chosen) {
    std::vector<std::string> all;
    const auto add = [&all](const auto& record) {
        for (std::string& sentence : effects_of(record)) all.push_back(std::move(sentence));
    };
    add(chosen.preferences);
    add(chosen.options);
    add(chosen.own);
    for (const auto& entry : chosen.app_configs) add(entry.second);
    return all;
}

}  // namespace

std::vector<std::string> changes_under(const Control& control, const Settings& next) {
    std::vector<std::string> changes;
    const Facts before = behaviour_with(control, control.settings());
    for (const auto& [name, value] : behaviour_with(control, next)) {
        const auto old = before.find(name);
        if (old != before.end() && old->second != value)
            changes.push_back(fmt::format("{}: {} → {}", name, old->second, value));
    }
    std::vector<std::string> ending = sentences_for(control.settings());
    for (std::string& sentence : sentences_for(next)) {
        const auto same = std::find(ending.begin(), ending.end(), sentence);
        if (same == ending.end()) {
            changes.push_back(std::move(sentence));
        } else {
            ending.erase(same);
        }
    }
    for (const std::string& sentence : ending) changes.push_back("No longer: " + sentence);
    if (changes.empty() && next != control.settings()) changes.emplace_back("The new values come into force.");
    return changes;
}

}  // namespace holdfast::web
