// The routes that treat a settings file as text, for the editor.
#include <algorithm>

#include "api/base/text.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/settings/gpu_count_check.h"
#include "client/rpc/json/handlers.h"
#include "client/rpc/json/records.h"

namespace holdfast::web {
namespace {

using http::Problem;

constexpr std::size_t largest_file = std::size_t{256} << 10;  // as JSON it must fit in a request

constexpr EnumNames<SettingsProblem::Kind, 3> problem_names{{{SettingsProblem::Kind::mistake, "mistake"},
                                                             {SettingsProblem::Kind::no_effect, "no_effect"},
                                                             {SettingsProblem::Kind::advice, "advice"}}};

std::string checked_path(Call& call, std::string_view path) {
    const std::vector<std::string> known = editable_paths(call.control);
    if (std::find(known.begin(), known.end(), path) == known.end()) {
        call.reject(Problem::not_found,
                    fmt::format("\"{}\" is not a settings file; these are: {}", path, join(known, ", ")));
    }
    return std::string(path);
}

std::string text_in_body(Call& call) {
    const Json text = call.body["text"];
    if (!text.is_text()) call.reject(Problem::bad_request, "the request needs \"text\", as a string");
    if (text.text().size() > largest_file) call.reject(Problem::bad_request, "a settings file may have 256 KiB");
    return text.text();
}

Result<std::string> read_for_editor(const Call& call, const std::string& path) {
    Result<std::string> text = call.backend.setup.settings->read(path);
    return text && text->size() > largest_file ? fail("{}: larger than {} bytes", path, largest_file) : text;
}

Json file_json(const std::string& path, const std::string& text) {
    return Json::object({{"path", path}, {"text", text}, {"revision", md5_hex(text)}});
}

// Only the client's records say which applications a project has.
void check_app_names(const Control& control, const std::string& path, const std::string& text,
                     SettingsReading& reading) {
    ProjectFacts facts;
    for (const auto& [id, version] : control.state().versions) {
        if (app_config_path(control.state().projects.at(version.project)) == path)
            facts.apps.push_back(version.spec.key.app);
    }
    if (facts.apps.empty() || !reading.understood) return;
    reading = check_settings("app_config.xml", text, facts)->reading;
    for (SettingsProblem& problem : reading.problems) problem.file = path;
}

}  // namespace

std::vector<std::string> editable_paths(const Control& control) {
    std::vector<std::string> paths{"global_prefs_override.xml", "cc_config.xml", "holdfast.xml"};
    for (const auto& entry : control.state().projects) paths.push_back(app_config_path(entry.second));
    return paths;
}

std::vector<SettingsProblem> card_problems(const Control& control, const Settings& settings) {
    CardCounts cards;
    for (const auto& [id, device] : control.state().devices)
        cards[device.card.resource] += device.health != Health::absent ? 1 : 0;
    std::vector<SettingsProblem> problems;
    const auto add = [&](const auto& files, std::string_view name) {
        for (const auto& [directory, file] : files) {
            for (const SettingsProblem& problem : excess_card_demands(file, cards))
                problems.emplace_back(problem).file = fmt::format("projects/{}/{}", directory, name);
        }
    };
    add(settings.app_configs, "app_config.xml");
    add(settings.app_infos, "app_info.xml");
    return problems;
}

Json problems_json(const std::vector<SettingsProblem>& problems) {
    return json_list(problems, [](const SettingsProblem& problem) {
        return Json::object({{"path", problem.file},
                             {"line", problem.line > 0 ? Json(problem.line) : Json()},
                             {"kind", enum_name(problem_names, problem.kind)},
                             {"message", problem.message}});
    });
}

Reply get_settings_file(Call& call) {
    const std::string path = checked_path(call, call.parameter("path"));
    if (call.failed()) return call.failure();
    const Result<std::string> text = read_for_editor(call, path);
    return text ? http::json_reply(file_json(path, *text)) : http::status_reply(fail(text));
}

Reply check_settings_file(Call& call) {
    const std::string path = checked_path(call, call.text_field("path"));
    const std::string text = text_in_body(call);
    if (call.failed()) return call.failure();
    SettingsPreview preview = call.backend.setup.settings->preview(path, text);
    check_app_names(call.control, path, text, preview.reading);
    for (const SettingsProblem& problem : card_problems(call.control, preview.settings)) {
        if (problem.file == path) preview.reading.problems.push_back(problem);
    }
    return http::json_reply(Json::object({{"understood", preview.reading.understood},
                                          {"problems", problems_json(preview.reading.problems)},
                                          {"effects", changes_under(call.control, preview.settings)}}));
}

Reply save_settings_file(Call& call) {
    const std::string path = checked_path(call, call.text_field("path"));
    const std::string text = text_in_body(call);
    const std::string revision = call.text_field("revision");
    if (call.failed()) return call.failure();
    const Result<std::string> old = read_for_editor(call, path);
    if (!old) return http::status_reply(fail(old));
    if (md5_hex(*old) != revision)
        return http::status_reply(fail("{} has changed since you opened it, so nothing was saved", path));
    const SettingsReading reading = call.backend.setup.settings->preview(path, text).reading;
    if (!reading.understood) {
        return http::status_reply(
            fail("nothing was saved. {}", reading.problems.empty() ? "" : describe(reading.problems.back())));
    }
    // JSON cannot carry a byte that is not UTF-8, so the editor got U+FFFD in its place.
    const Status written = call.backend.setup.settings->write(path, text, /*keep_previous=*/valid_utf8(*old) != *old);
    return written ? http::json_reply(file_json(path, text)) : http::status_reply(written);
}

}  // namespace holdfast::web
