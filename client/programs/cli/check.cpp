#include "client/programs/cli/check.h"

#include <algorithm>

#include "api/base/plural.h"
#include "client/adapters/devices/drivers.h"
#include "client/adapters/settings/project_folder.h"
#include "client/adapters/settings/sandbox_advice.h"
#include "client/adapters/store/applications.h"
#include "client/formats/settings/check.h"
#include "client/io/loop/loop.h"
#include "client/programs/shared/api_client.h"
#include "client/programs/shared/terminal.h"
#include "client/rpc/json/card_demand.h"

namespace holdfast::cli {
namespace {

namespace fs = std::filesystem;

bool is_there(const Path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

// Misnamed and misplaced ones too, so that they are pointed out.
std::vector<Path> settings_in(const Path& directory) {
    std::vector<Path> files;
    const auto add = [&](const Path& folder, std::initializer_list<const char*> names) {
        for (const std::string name : names) {
            for (const Path& path : {folder / name, folder / (name + ".txt")}) {
                if (is_there(path)) files.push_back(path.lexically_normal());
            }
        }
    };
    add(directory, {"cc_config.xml", "holdfast.xml", "global_prefs.xml", "global_prefs_override.xml", "app_config.xml",
                    "app_info.xml"});
    for (const std::string& project : project_names(directory))
        add(directory / "projects" / project, {"app_config.xml", "app_info.xml"});
    return files;
}

Path usual_directory() {
    if (!settings_in(".").empty()) return ".";
    const Path own = own_directory({}).value_or(Path());
    return choose_directory(own, system_directory).value_or(is_there(system_directory) ? Path(system_directory) : own);
}

bool is_link(const Path& path) {
    std::error_code ignored;
    return fs::is_symlink(path, ignored) ||
           (fs::is_regular_file(path, ignored) && fs::hard_link_count(path, ignored) > 1);
}

Result<std::string> read_settings(const Path& path) {
    std::error_code ignored;
    // A task may have put it there, and this may run as root.
    if (fs::absolute(path, ignored).lexically_normal().parent_path().parent_path().filename() == "projects") {
        if (is_link(path)) return fail("the client follows no link in a project's folder. Put a copy there");
        return open_regular(path, Open::read).and_then([](const Fd& file) {
            return read_all(file, largest_settings_file);
        });
    }
    if (is_there(path) && !fs::is_regular_file(path, ignored)) return fail("it is not an ordinary file");
    return read_file(path, largest_settings_file);
}

// A project with an app_info.xml has the applications that it lists, and no others.
ProjectFacts facts_of(const Path& folder) {
    ProjectFacts facts{files_in(folder)};
    AppInfo info;
    if (const auto bytes = read_settings(folder / "app_info.xml")) read_app_info(*bytes, info, {});
    for (const AppInfo::Version& version : info.versions) facts.apps.push_back(version.spec.key.app);
    if (facts.apps.empty()) facts.apps = stored_applications(folder.parent_path().parent_path(), folder.filename());
    return facts;
}

// As the directory's client has them, which may run as another user; or else as the drivers show them to us.
CardCounts count_cards(const Path& directory) {
    CardCounts cards;
    if (const auto listed =
            Client::at(directory).and_then([](const Client& client) { return client.get("devices"); })) {
        for (const Json& card : (*listed)["devices"].items())
            cards[card["resource"].text()] += card["health"].text() != "absent" ? 1 : 0;
        return cards;
    }
    Loop loop;
    const auto drivers = make_drivers(loop);
    std::optional<Discovery> found;
    drivers->discover({}, [&](const Discovery& discovery) { found = discovery; });
    while (!found) loop.run_once();
    for (const Card& card : found->cards) ++cards[card.resource];
    return cards;
}

// The drivers are asked only if a task wants more than one card.
void check_card_demands(std::string_view name, std::string_view bytes, const Path& folder,
                        std::vector<SettingsProblem>& problems) {
    const auto check = [&](const auto& file, const CardCounts& one_each) {
        if (excess_card_demands(file, one_each).empty()) return;
        for (SettingsProblem& problem : excess_card_demands(file, count_cards(folder.parent_path().parent_path())))
            problems.push_back(std::move(problem));
    };
    if (AppConfig config; name == "app_config.xml" && read_app_config(bytes, config).understood)
        check(config, {{"any", 1}});
    if (AppInfo info; name == "app_info.xml" && read_app_info(bytes, info, {}).understood) {
        CardCounts one_each;
        for (const AppInfo::Version& version : info.versions) one_each[version.spec.usage.resource] = 1;
        check(info, one_each);
    }
}

SettingsCheck check_file(const Path& path) {
    const auto refusal = [](std::string message) {
        return SettingsCheck{{false, {{.message = std::move(message)}}}, {}};
    };
    const Result<std::string> bytes = read_settings(path);
    if (!bytes) return refusal(fmt::format("The file cannot be read: {}.", bytes.error().message));
    const std::string written = path.filename();
    const std::string name(is_settings_name(written) ? written : settings_name_for(*bytes));
    std::error_code ignored;
    const Path folder = fs::absolute(path, ignored).lexically_normal().parent_path();
    Result<SettingsCheck> check = check_settings(name, *bytes, facts_of(folder));
    if (!check) return refusal("This is no settings file: neither its name nor its first tag is that of one.");

    auto& problems = check->reading.problems;
    if (OwnOptions own; name == "holdfast.xml" && read_holdfast_xml(*bytes, own).understood) {
        for (SettingsProblem& advice : sandbox_advice(own, folder)) problems.push_back(std::move(advice));
    }
    check_card_demands(name, *bytes, folder, problems);
    if (name.starts_with("app_") && is_link(path))
        problems.insert(problems.begin(),
                        {.message = "The client follows no link in a project's folder. Put a copy there."});
    if (name != written)
        problems.insert(problems.begin(),
                        {.message = fmt::format("The client reads it only if it is named {}.", name)});
    if (name.starts_with("app_") && is_there(folder / "projects"))
        problems.insert(problems.begin(),
                        {.message = "The client reads it only in its project's folder in projects/."});
    return *check;
}

}  // namespace

Status check(const Invocation& invocation) {
    std::vector<Path> files(invocation.words.begin(), invocation.words.end());
    if (files.empty()) {
        const Path directory = invocation.directory.empty() ? usual_directory() : invocation.directory;
        std::error_code error;
        if (const fs::directory_iterator opened(directory, error); error)
            return fail("cannot look in {}: {}; name the files, or give --dir", to_utf8(directory), error.message());
        files = settings_in(directory);
        if (files.empty()) print_line(fmt::format("{} has no settings files.", to_utf8(directory)));
    }
    std::ptrdiff_t mistakes = 0;
    for (const Path& path : files) {
        SettingsCheck checked = check_file(path);
        for (SettingsProblem& problem : checked.reading.problems) {
            problem.file = path;
            print_line(describe(problem));
            mistakes += problem.kind == SettingsProblem::Kind::mistake ? 1 : 0;
        }
        if (!checked.effects.empty()) print_line(fmt::format("The effect of {}:", to_utf8(path)));
        for (const std::string& effect : checked.effects) print_line("  " + effect);
    }
    std::fflush(stdout);
    return mistakes == 0 ? Status() : fail("found {}", counted(mistakes, "problem"));
}

}  // namespace holdfast::cli
