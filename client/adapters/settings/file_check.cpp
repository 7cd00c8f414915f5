#include "client/adapters/settings/file_check.h"

#include "api/os/file_info.h"
#include "client/adapters/settings/file_io.h"

namespace holdfast {
namespace {

Path folder_of(const Path& file) {
    std::error_code ignored;
    return std::filesystem::absolute(file, ignored).lexically_normal().parent_path();
}

// This may run as root, so it refuses what the client refuses.
Result<std::string> read_as_client(const Path& file) {
    return read_settings_file(file,
                              folder_of(file).parent_path().filename() == "projects" ? Links::refuse : Links::follow);
}

// A project with an app_info.xml has the applications that it lists, and no others.
ProjectFacts facts_of(const Path& folder, const HostQueries& host) {
    ProjectFacts facts{files_in(folder)};
    AppInfo info;
    if (const auto bytes = read_as_client(folder / "app_info.xml")) read_app_info(*bytes, info, {});
    for (const AppInfo::Version& version : info.versions) facts.apps.push_back(version.spec.key.app);
    if (facts.apps.empty())
        facts.apps = host.applications(folder.parent_path().parent_path(), to_utf8(folder.filename()));
    return facts;
}

// The cards are counted only if a task wants more than one.
std::vector<SettingsProblem> host_problems(std::string_view name, std::string_view bytes, const Path& folder,
                                           const HostQueries& host) {
    const auto demands = [&](const auto& file, const CardCounts& one_each) {
        if (excess_card_demands(file, one_each).empty()) return std::vector<SettingsProblem>();
        return excess_card_demands(file, host.cards(folder.parent_path().parent_path()));
    };
    if (OwnOptions own; name == "holdfast.xml" && read_holdfast_xml(bytes, own).understood)
        return sandbox_advice(own, folder);
    if (AppConfig config; name == "app_config.xml" && read_app_config(bytes, config).understood)
        return demands(config, {{"any", 1}});
    AppInfo info;
    if (name != "app_info.xml" || !read_app_info(bytes, info, {}).understood) return {};
    CardCounts one_each;
    for (const AppInfo::Version& version : info.versions) one_each[version.spec.usage.resource] = 1;
    return demands(info, one_each);
}

}  // namespace

std::vector<Path> settings_files_in(const Path& data_directory) {
    std::vector<Path> files;
    const auto add = [&](const Path& folder, std::string_view prefix) {
        for (const SettingsFileName& file : settings_file_names) {
            for (const Path& path : {folder / file.name, folder / fmt::format("{}.txt", file.name)}) {
                if (file.name.starts_with(prefix) && file_info(path)) files.push_back(path.lexically_normal());
            }
        }
    };
    add(data_directory, "");
    for (const std::string& project : project_names(data_directory)) add(data_directory / "projects" / project, "app_");
    return files;
}

SettingsCheck check_file_on_disk(const Path& path, const HostQueries& host) {
    const auto refusal = [](std::string message) {
        return SettingsCheck{{false, {{.message = std::move(message)}}}, {}};
    };
    const Result<std::string> bytes = read_as_client(path);
    if (!bytes) return refusal(fmt::format("The file cannot be read: {}.", bytes.error().message));
    const std::string written = to_utf8(path.filename());
    const std::string name(is_settings_name(written) ? written : settings_name_for(*bytes));
    const Path folder = folder_of(path);
    Result<SettingsCheck> check = check_settings(name, *bytes, facts_of(folder, host));
    if (!check) return refusal("This is no settings file: neither its name nor its first tag is that of one.");

    auto& problems = check->reading.problems;
    for (SettingsProblem& problem : host_problems(name, *bytes, folder, host)) problems.push_back(std::move(problem));
    const auto put_first = [&](std::string message) {
        problems.insert(problems.begin(), {.message = std::move(message)});
    };
    const FileInfo entry = link_info(path).value_or(FileInfo());
    if (name.starts_with("app_") && (entry.is_symlink() || entry.links > 1))
        put_first("The client follows no link in a project's folder. Put a copy there.");
    if (name != written) put_first(fmt::format("The client reads it only if it is named {}.", name));
    if (name.starts_with("app_") && file_info(folder / "projects"))
        put_first("The client reads it only in its project's folder in projects/.");
    return *check;
}

}  // namespace holdfast
