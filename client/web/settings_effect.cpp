#include "client/web/settings_effect.h"

#include <algorithm>
#include <set>

#include "api/base/text.h"
#include "client/policy/cards.h"
#include "client/policy/usage.h"

namespace holdfast::web {
namespace {

using http::Json;
using Facts = std::map<std::string, std::string>;  // what each thing is, by its name in a sentence

std::string spelt(const Json& value) {
    if (value.is_null()) return "not set";
    if (value.is_number()) return fmt::format("{}", value.number());
    if (value.is_text()) return fmt::format("\"{}\"", value.text());
    if (value.is_flag()) return value.flag() ? "on" : "off";
    std::vector<std::string> items;
    for (const Json& item : value.items()) items.push_back(item.text());
    return items.empty() ? "none" : join(items, ", ");
}

void add_values(const settings::Table& table, std::string_view of, Facts& facts) {
    for (const settings::Option& option : table) {
        if (const auto value = value_of(option)) facts[fmt::format("{}{}", option.name, of)] = spelt(*value);
    }
}

// A record that one side lacks is compared with a blank one, so that only the values that it sets are told.
template <class Record, class Name>
void add_records(std::vector<Record> records, const std::vector<Record>& others, Name name, Facts& facts) {
    Record blank;
    for (const Record& other : others) add_values(settings::table_of(blank), name(other), facts);
    for (Record& record : records) add_values(settings::table_of(record), name(record), facts);
    std::erase_if(facts, [](const auto& fact) {
        return fact.first.starts_with("id of ") || fact.first.starts_with("name of ") ||
               fact.first.starts_with("app_name of ") || fact.first.starts_with("plan_class of ");
    });
}

std::string exclusions_of(const Options& options) {
    std::vector<std::string> parts;
    for (const Exclusion& rule : options.exclusions) {
        parts.push_back(fmt::format("{}{} off {}{}", rule.app.empty() ? "" : rule.app + " of ", rule.project_url,
                                    rule.resource.empty() ? "" : rule.resource + " ",
                                    rule.device.empty() ? "cards" : "card " + rule.device));
    }
    return parts.empty() ? "none" : join(parts, "; ");
}

Facts values_of(Settings own, Settings other) {
    Facts facts;
    std::string venue;
    add_values(settings::table_of(own.options), "", facts);
    add_values(settings::table_of(own.own), "", facts);
    add_values(settings::table_of(own.preferences, venue), "", facts);
    facts["exclude_gpu"] = exclusions_of(own.options);
    add_records(
        own.own.devices, other.own.devices, [](const DeviceSetting& card) { return " of card " + card.id; }, facts);
    for (const auto& entry : other.app_configs) own.app_configs[entry.first];
    for (auto& [project, config] : own.app_configs) {
        const AppConfig& theirs = other.app_configs[project];
        add_values(settings::table_of(config), " of " + project, facts);
        add_records(config.apps, theirs.apps, [](const AppConfig::App& app) { return " of " + app.name; }, facts);
        const auto name = [](const AppConfig::Version& version) {
            return fmt::format(" of {} ({})", version.app_name, version.plan_class);
        };
        add_records(config.versions, theirs.versions, name, facts);
    }
    return facts;
}

// By the rules that start tasks.
Facts behaviour_under(const Control& control, const Settings& chosen) {
    const Queue queue;
    const std::map<TaskId, Run> runs;
    const HostInfo host = control.view().host;
    const Snapshot snapshot{control.state(), queue, runs, chosen, host, control.now()};
    Facts facts{{"CPUs to use", std::to_string(usable_cpus(snapshot))}};
    for (const auto& [id, device] : control.state().devices) {
        const auto excuse = ruled_out(snapshot, device);
        facts[label(device)] = excuse ? "left out, because " + describe(*excuse, snapshot.now.mono) : "in use";
        const DeviceSetting card = setting_for(chosen, device);
        for (const auto& [version_id, version] : control.state().versions) {
            const Tuning tuning = tuning_of(snapshot, version);
            if (excuse || !tuning.usage.on_cards() || tuning.usage.resource != device.card.resource) continue;
            Share count = unsuited(snapshot, version, device) ? 0 : whole_card / share_of(tuning.usage, card);
            for (const int limit : {card.max_tasks, tuning.app_limit, tuning.project_limit}) {
                if (limit > 0) count = std::min<Share>(count, limit);
            }
            facts[fmt::format("Tasks of {} at once on {}", label(version), label(device))] = std::to_string(count);
        }
    }
    return facts;
}

void add_differences(const Facts& before, const Facts& after, std::vector<std::string>& sentences) {
    for (const auto& [name, value] : after) {
        const auto old = before.find(name);
        if (old != before.end() && old->second != value)
            sentences.push_back(fmt::format("{}: {} → {}", name, old->second, value));
    }
}

}  // namespace

std::optional<Json> value_of(const settings::Option& option) {
    const auto read = [](const auto& target) -> std::optional<Json> {
        if constexpr (requires { Json(*target); }) {
            return std::optional<Json>(std::in_place, *target);
        } else if constexpr (std::is_same_v<decltype(target), const settings::IgnoredCard&>) {
            std::vector<std::string> cards = *target.list;
            // One list serves all vendors. A UUID or an address names no vendor, and is shown under NVIDIA.
            std::erase_if(cards, [&](const std::string& card) {
                return contains(card, " ") ? !card.starts_with(target.resource) : target.resource != resource::nvidia;
            });
            return Json(cards);
        } else {
            return std::nullopt;
        }
    };
    return option.name == "ignore_cuda_dev" ? std::nullopt : std::visit(read, option.target);
}

std::vector<std::string> effects_of(const Control& control, const Settings& next) {
    const Settings& now = control.settings();
    std::vector<std::string> sentences;
    add_differences(behaviour_under(control, now), behaviour_under(control, next), sentences);
    add_differences(values_of(now, next), values_of(next, now), sentences);
    if (sentences.empty() && !(now == next)) sentences.emplace_back("Settings change that are not listed here.");
    return sentences;
}

}  // namespace holdfast::web
