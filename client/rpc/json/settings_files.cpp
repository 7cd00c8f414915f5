#include "client/rpc/json/settings_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "api/base/text.h"
#include "api/channel/slot_files.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/settings/card_demand.h"
#include "client/formats/settings/file_mode.h"
#include "client/rpc/json/handlers.h"

namespace holdfast::web {
namespace {

namespace fs = std::filesystem;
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

// Debian links the client's own files to /etc. A project's folder is open to its programs, so a link there is refused.
Result<Path> real_path(const Call& call, const std::string& path) {
    Path place = call.backend.setup.directory / path;
    std::error_code error;
    if (!fs::is_symlink(place, error)) return place;
    if (path.starts_with("projects/")) return fail("{} is a link, so it can be edited only by hand", path);
    Path target = fs::canonical(place, error);
    if (error) return fail_system(error, fmt::format("cannot follow the link {}", path));
    return target;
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

Result<std::string> read_settings_text(const Call& call, const std::string& path) {
    const Result<Path> place = real_path(call, path);
    if (!place) return fail(place);
    std::error_code error;
    const fs::file_status status = fs::status(*place, error);
    if (status.type() == fs::file_type::not_found) return "";
    if (!error && !fs::is_regular_file(status)) return fail("{} is not an ordinary file", path);
    // A task may swap the file after it was looked at.
    const Result<Fd> file =
        path.starts_with("projects/") ? open_regular(*place, Open::read) : open_file(*place, Open::read);
    return file ? read_all(*file, largest_file).map(decode_text) : fail(file);
}

Status write_settings_text(const Call& call, const std::string& path, const std::string& text) {
    const Result<Path> place = real_path(call, path);
    if (!place) return fail(place);
    struct stat old{};
    const unsigned mode = settings_mode(text, ::stat(place->c_str(), &old) == 0 ? old.st_mode & 0777U : 0644U);
    Status written = write_file(*place, text, Sync::yes, mode);
    if (!written && written.error().kind == ErrorKind::denied && !path.starts_with("projects/")) {
        // In /etc the client may write the file, but not its directory.
        if (const Result<Fd> file = open_file(*place, Open::write | Open::truncate))
            written = write_all(*file, text).and_then([&] { return sync_path(*place); });
    }
    if (written) call.backend.setup.settings.reload();
    return written;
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
    std::vector<Json> list;
    list.reserve(problems.size());
    for (const SettingsProblem& problem : problems) {
        list.push_back(Json::object({{"path", problem.file},
                                     {"line", problem.line > 0 ? Json(problem.line) : Json()},
                                     {"kind", enum_name(problem_names, problem.kind)},
                                     {"message", problem.message}}));
    }
    return list;
}

Reply get_settings_file(Call& call) {
    const std::string path = checked_path(call, call.parameter("path"));
    if (call.failed()) return call.failure();
    const Result<std::string> text = read_settings_text(call, path);
    return text ? http::json_reply(file_json(path, *text)) : http::status_reply(fail(text));
}

Reply check_settings_file(Call& call) {
    const std::string path = checked_path(call, call.text_field("path"));
    const std::string text = text_in_body(call);
    if (call.failed()) return call.failure();
    SettingsPreview preview = call.backend.setup.settings.preview(path, text);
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
    const Result<std::string> old = read_settings_text(call, path);
    if (!old) return http::status_reply(fail(old));
    if (md5_hex(*old) != revision)
        return http::status_reply(fail("{} has changed since you opened it, so nothing was saved", path));
    const SettingsReading reading = call.backend.setup.settings.preview(path, text).reading;
    if (!reading.understood) {
        return http::status_reply(
            fail("nothing was saved. {}", reading.problems.empty() ? "" : describe(reading.problems.back())));
    }
    const Status written = write_settings_text(call, path, text);
    return written ? http::json_reply(file_json(path, text)) : http::status_reply(written);
}

}  // namespace holdfast::web
