// The routes that treat settings as named values, for forms and for `holdfast config`.
#include <algorithm>
#include <limits>

#include "api/base/text.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/sandbox_settings.h"
#include "client/formats/settings/values.h"
#include "client/rpc/json/handlers.h"
#include "client/rpc/json/records.h"
#include "client/rpc/json/settings_changes.h"
#include "client/rpc/json/settings_files.h"
#include "client/rpc/json/xml_edit.h"

namespace holdfast::web {
namespace {

using http::Problem;
using settings::Option;
using settings::Table;

// Nothing for a setting that has no effect. Null stands for a value that is not set.
std::optional<Json> value_of(const Option& option) {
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

// Some settings, and where they are written.
struct Home {
    std::string path;
    std::vector<XmlStep> steps;
    Table table;
};

// Copies of the records in force, for the tables to point into.
class Homes {
public:
    explicit Homes(const Control& control) : settings_(control.settings()) {}

    std::vector<Home> general() {
        return {home("global_prefs_override.xml", {{"global_preferences"}},
                     settings::table_of(settings_.preferences, venue_)),
                home("cc_config.xml", {{"cc_config"}, {"options"}}, settings::table_of(settings_.options)),
                home("holdfast.xml", {{"holdfast"}}, settings::table_of(settings_.own))};
    }

    Home of(const Device& device) {
        device_ = setting_for(settings_, device);
        const auto names_it = [&device](const std::string& id) { return names_card(id, device.card, device.number); };
        return home("holdfast.xml", {{"holdfast"}, {"device", "id", names_it, device.card.id}},
                    settings::table_of(device_));
    }

    std::vector<Home> of(const Project& project) {
        const SandboxChoice choice = sandbox_choice(settings_.own, project.url);
        project_ = {project.url, choice.on, choice.readable, choice.writable};
        const auto names_it = [&project](const std::string& url) {
            return same_project(canonical_url(url).value_or(url), project.url);
        };
        return {home(app_config_path(project), {{"app_config"}}, settings::table_of(config_of(project))),
                home("holdfast.xml", {{"holdfast"}, {"project", "url", names_it, project.url}},
                     settings::table_of(project_))};
    }

    Home of(const Project& project, const std::string& app) {
        app_ = {};
        for (const AppConfig::App& entry : config_of(project).apps) {
            if (entry.name == app) app_ = entry;
        }
        const auto names_it = [app](const std::string& name) { return name == app; };
        return home(app_config_path(project), {{"app_config"}, {"app", "name", names_it, app}},
                    settings::table_of(app_));
    }

private:
    AppConfig& config_of(const Project& project) { return settings_.app_configs[directory_name(project.url)]; }

    // Leaves out what only identifies a record, what has no effect, and what lies in blocks of its own.
    static Home home(std::string path, std::vector<XmlStep> steps, Table table) {
        std::erase_if(table, [&](const Option& option) {
            const bool bookkeeping =
                option.name == "source_project" || option.name == "mod_time" || option.name == "host_venue";
            const bool here = option.block == steps.back().name || option.block == "gpu_versions";
            return bookkeeping || !here || option.name == steps.back().key || !value_of(option);
        });
        return {std::move(path), std::move(steps), std::move(table)};
    }

    Settings settings_;
    std::string venue_;
    DeviceSetting device_;
    settings::ProjectEntry project_;
    AppConfig::App app_;
};

std::string_view type_of(const Option& option) {
    const Json value = *value_of(option);
    if (std::holds_alternative<int*>(option.target)) return "integer";
    if (value.is_number() || value.is_null()) return "number";
    return value.is_text() ? "text" : value.is_flag() ? "switch" : "list";
}

void add_values(const Home& home, std::vector<Json>& values) {
    for (const Option& option : home.table) {
        const bool numeric = type_of(option) == "number" || type_of(option) == "integer";
        const bool capped = numeric && option.range.high < std::numeric_limits<double>::max();
        values.push_back(Json::object({{"name", option.name},
                                       {"path", home.path},
                                       {"type", type_of(option)},
                                       {"value", *value_of(option)},
                                       {"minimum", numeric ? Json(option.range.low) : Json()},
                                       {"maximum", capped ? Json(option.range.high) : Json()},
                                       {"meaning", http::text_or_null(option.meaning)}}));
    }
}

Json values_json(const std::vector<Home>& homes) {
    std::vector<Json> values;
    for (const Home& home : homes) add_values(home, values);
    return values;
}

Json project_json(const Control& control, Homes& homes, const Project& project) {
    std::map<std::string, bool> uses_cards;
    for (const auto& [id, version] : control.state().versions) {
        if (version.project == project.id) uses_cards[version.spec.key.app] |= version.spec.usage.on_cards();
    }
    std::vector<Json> apps;
    apps.reserve(uses_cards.size());
    for (const auto& [app, on_cards] : uses_cards) {
        apps.push_back(
            Json::object({{"app", app}, {"uses_cards", on_cards}, {"values", values_json({homes.of(project, app)})}}));
    }
    return Json::object({{"project_id", static_cast<std::int64_t>(project.id)},
                         {"name", project.title()},
                         {"values", values_json(homes.of(project))},
                         {"apps", apps}});
}

std::vector<Home> homes_for(Call& call, Homes& homes, const Json& change) {
    if (!change["device_id"].is_null()) {
        const Device* const device = call.device(change["device_id"].text());
        return device != nullptr ? std::vector{homes.of(*device)} : std::vector<Home>();
    }
    if (change["project_id"].is_null()) {
        if (!change["app"].is_null()) call.complain(Problem::bad_request, R"("app" needs "project_id")");
        return homes.general();
    }
    const Project* const project = call.project(change["project_id"].dump());
    if (project == nullptr) return {};
    const std::string app = change["app"].text();
    return app.empty() ? homes.of(*project) : std::vector{homes.of(*project, app)};
}

// As it is to be written; nothing for null.
Result<std::optional<std::string>> checked_value(const Option& option, const Json& value) {
    if (type_of(option) == "list") return fail("it is a list, so edit the file itself");
    if (value.is_null()) return std::nullopt;
    if (!value.is_text() && !value.is_number() && !value.is_flag())
        return fail("its value cannot be a list or an object");
    std::string text = value.is_text()     ? std::string(trim(value.text()))
                       : value.is_number() ? fmt::format("{}", value.number())
                                           : std::to_string(value.flag() ? 1 : 0);
    if (text.empty() && type_of(option) != "text") return fail("it needs a value");
    const Result<std::string> remark = settings::assign(option, text);
    if (!remark) return fail(remark);
    const Json stored = *value_of(option);
    if (stored.is_flag()) return stored.flag() ? "1" : "0";
    // A file is read kindly, but someone who is here can be asked.
    if (!remark->empty()) return fail("{}, so write that if you mean it", *remark);
    return text;
}

Status apply(const Call& call, const Home& home, const Option& option, const Json& value,
             std::map<std::string, std::string>& texts) {
    const auto written = checked_value(option, value);
    if (!written) return fail("{}: {}", option.name, written.error().message);
    if (!texts.contains(home.path)) {
        auto text = read_settings_text(call, home.path);
        if (!text) return fail(text);
        texts[home.path] = std::move(*text);
    }
    std::vector<XmlStep> steps = home.steps;
    if (option.block != steps.back().name) steps.push_back({std::string(option.block)});
    auto edited = with_value(texts[home.path], steps, std::string(option.name), *written);
    if (!edited) return fail("{} must be mended by hand first: {}", home.path, edited.error().message);
    texts[home.path] = std::move(*edited);
    return {};
}

void apply(Call& call, const Json& change, std::map<std::string, std::string>& texts) {
    const std::vector<std::string> keys = change.keys();
    for (const std::string& key : keys) call.refuse_unknown(key, "name value device_id project_id app");
    if (!change["name"].is_text() || std::find(keys.begin(), keys.end(), "value") == keys.end())
        call.complain(Problem::bad_request, R"(each change needs "name" and "value")");
    Homes homes(call.control);
    const std::vector<Home> candidates = homes_for(call, homes, change);
    if (call.failed()) return;
    const std::string name = change["name"].text();
    for (const Home& home : candidates) {
        for (const Option& option : home.table) {
            if (option.name != name) continue;
            const Status applied = apply(call, home, option, change["value"], texts);
            if (!applied) call.complain(Problem::refused, applied.error().message);
            return;
        }
    }
    const std::string place = settings::home_of(name);
    call.complain(Problem::not_found, place.empty()
                                          ? fmt::format("there is no setting \"{}\"", name)
                                          : fmt::format("{} cannot be set here; it is part of {}", name, place));
}

}  // namespace

Reply get_settings(Call& call) {
    Homes homes(call.control);
    std::vector<Json> devices;
    for (const Device* device : devices_in_order(call.control)) {
        devices.push_back(Json::object(
            {{"device_id", device->card.id}, {"label", label(*device)}, {"values", values_json({homes.of(*device)})}}));
    }
    std::vector<Json> projects;
    for (const auto& entry : call.control.state().projects)
        projects.push_back(project_json(call.control, homes, entry.second));
    std::vector<SettingsProblem> problems = call.around.setup.settings.problems();
    for (const SettingsProblem& problem : card_problems(call.control, call.control.settings()))
        problems.push_back(problem);
    return http::json_reply(Json::object({{"values", values_json(homes.general())},
                                          {"devices", devices},
                                          {"projects", projects},
                                          {"paths", editable_paths(call.control)},
                                          {"problems", problems_json(problems)}}));
}

// Nothing is written unless every change is sound.
Reply change_settings(Call& call) {
    const bool dry_run = call.flag_field("dry_run");
    const std::vector<Json> changes = call.body["changes"].items();
    if (changes.empty() || changes.size() > 200)
        call.complain(Problem::bad_request, "\"changes\" must be a list of 1 to 200 changes");
    std::map<std::string, std::string> texts;
    for (const Json& change : changes) {
        if (!call.failed()) apply(call, change, texts);
    }
    if (call.failed()) return call.failure();

    std::erase_if(texts, [&](const auto& file) { return read_settings_text(call, file.first) == file.second; });
    std::vector<std::string> effects;
    for (const auto& [path, text] : texts) {
        const SettingsPreview preview = call.around.setup.settings.preview(path, text);
        if (!preview.reading.understood) return http::status_reply(fail("{} must be mended by hand first", path));
        for (std::string& effect : changes_under(call.control, preview.settings)) effects.push_back(std::move(effect));
        for (const SettingsProblem& problem : card_problems(call.control, preview.settings)) {
            if (problem.file == path) effects.push_back(problem.message);
        }
    }
    for (const auto& [path, text] : texts) {
        const Status written = dry_run ? Status() : write_settings_text(call, path, text);
        if (!written) return http::status_reply(written);
    }
    return http::json_reply(Json::object({{"effects", effects}}));
}

}  // namespace holdfast::web
