#include "client/host/settings_files.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "api/channel/slot_files.h"
#include "client/host/project_folder.h"
#include "client/host/sandbox_advice.h"
#include "client/wire/settings_check.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

constexpr Seconds settle_time{0.1};  // an editor may move the old file away before it writes the new

bool is_settings_file(std::string_view name) {
    if (name.ends_with(".txt")) name.remove_suffix(4);
    return is_settings_name(name);
}

// Tasks can write there, and could put a pipe or a link to a secret in the file's place.
Result<std::string> read_from_project(const Path& path) {
    const Result<Fd> file = open_regular(path, O_RDONLY);
    if (file) return read_all(*file, largest_settings_file);
    if (file.error().system_code != 0) return fail(file);
    return fail("it is not an ordinary file, and no link in a project's folder is followed");
}

}  // namespace

// One reading of all the files.
class SettingsFiles::Pass {
public:
    using Reader = std::function<SettingsReading(std::string_view bytes)>;

    // A draft is read in place of the file of its name.
    explicit Pass(const SettingsFiles& before, std::map<std::string, std::string> drafts = {})
        : settings(before.base_), before_(before), drafts_(std::move(drafts)) {
        read("cc_config.xml", [&](std::string_view bytes) { return read_cc_config(bytes, settings.options); });
        read("holdfast.xml", [&](std::string_view bytes) { return read_holdfast_xml(bytes, settings.own); });
        for (SettingsProblem& advice : sandbox_advice(settings.own, before.directory_))
            problems.push_back(std::move(advice));
        read_preferences();
        for (const std::string& project : project_names(before.directory_)) {
            read("projects/" + project + "/app_config.xml", [&](std::string_view bytes) {
                AppConfig config;
                SettingsReading reading = read_app_config(bytes, config);
                if (reading.understood) settings.app_configs[project] = std::move(config);
                return reading;
            });
            read_own_programs(project);
        }
        point_out("nvc_config.xml", "This file has no effect in Holdfast.", SettingsProblem::Kind::no_effect);
        for (const char* name : {"app_config.xml", "app_info.xml"})
            point_out(name, "This file is not read here. Move it into its project's folder under projects/.");
    }

    Settings settings;
    std::vector<SettingsProblem> problems;
    std::map<std::string, std::string> seen;
    std::map<std::string, std::string> good;

private:
    // While the file is there, however unreadable, the project's own programs must not take the place of the user's.
    void read_own_programs(const std::string& project) {
        const std::string name = "projects/" + project + "/app_info.xml";
        std::error_code ignored;
        if (fs::symlink_status(before_.directory_ / name, ignored).type() != fs::file_type::not_found)
            settings.app_infos.try_emplace(project);
        read(name, [&](std::string_view bytes) {
            return read_app_info(bytes, settings.app_infos[project],
                                 files_in(before_.directory_ / "projects" / project));
        });
    }

    // The override names the venue to take from the other file, and is then laid over it.
    void read_preferences() {
        const std::string local = "global_prefs_override.xml";
        read(local, [](std::string_view bytes) {
            Preferences unused;
            return read_preferences_override(bytes, unused);
        });
        const std::string overrides = good.contains(local) ? good.at(local) : "";
        read("global_prefs.xml", [&](std::string_view bytes) {
            std::string venue = venue_in_override(overrides);
            if (venue.empty()) venue = venue_in_override(bytes);  // where the client noted the source project's
            return read_global_preferences(bytes, venue, settings.preferences);
        });
        read_preferences_override(overrides, settings.preferences);
    }

    void point_out(const std::string& name, std::string message,
                   SettingsProblem::Kind kind = SettingsProblem::Kind::mistake) {
        std::error_code ignored;
        if (fs::exists(before_.directory_ / name, ignored)) problems.push_back({name, 0, std::move(message), kind});
    }

    void read(const std::string& name, const Reader& reader) {
        const Path path = before_.directory_ / name;
        point_out(name + ".txt", fmt::format("This file is not read. Rename it to {}.", path.filename().string()));
        std::error_code error;
        const fs::file_status status = fs::status(path, error);
        if (status.type() == fs::file_type::not_found && !drafts_.contains(name)) return;

        Result<std::string> bytes = fail("it is not an ordinary file");
        if (name.starts_with("projects/")) {
            bytes = read_from_project(path);
        } else if (error || fs::is_regular_file(status)) {
            bytes = read_file(path, largest_settings_file);
        }
        if (drafts_.contains(name)) bytes = drafts_.at(name);
        SettingsReading reading{false};
        if (bytes) {
            reading = reader(seen[name] = *bytes);
        } else {
            reading.problems.push_back({name, 0, fmt::format("The file cannot be read: {}.", bytes.error().message)});
        }
        if (reading.understood) {
            good[name] = *bytes;
        } else if (before_.good_.contains(name)) {
            reader(good[name] = before_.good_.at(name));
            reading.problems.back().message += " Its last good settings stay in force.";
        }
        for (SettingsProblem& problem : reading.problems) {
            problem.file = name;
            problems.push_back(std::move(problem));
        }
    }

    const SettingsFiles& before_;
    std::map<std::string, std::string> drafts_;
};

SettingsFiles::SettingsFiles(Loop& loop, Path directory, Settings base, Changed changed)
    : directory_(std::move(directory)), base_(std::move(base)), changed_(std::move(changed)) {
    events_.reset(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    watch_error_ = events_ ? 0 : errno;
    if (events_) reader_ = Watch::readable(loop, events_.get(), [this] { read_events(); });
    settle_ = Watch::timer(loop, [this] {
        if (const auto fresh = reload()) changed_(settings_, *fresh);
    });
    reload();
}

std::optional<std::vector<SettingsProblem>> SettingsFiles::reload() {
    watch_directories();  // first, so that no file can be saved unseen between the two
    Pass pass(*this);
    if (watch_error_ != 0) {
        const Failure cause =
            fail_system(watch_error_, "Saved settings will not be noticed until they are read on request");
        pass.problems.push_back({directory_, 0, cause.value().message + "."});
    }
    std::vector<SettingsProblem> fresh;
    for (const SettingsProblem& problem : pass.problems) {
        const bool rewritten = pass.seen.contains(problem.file) &&
                               (!seen_.contains(problem.file) || seen_.at(problem.file) != pass.seen.at(problem.file));
        if (rewritten || std::count(problems_.begin(), problems_.end(), problem) == 0) fresh.push_back(problem);
    }
    const bool changed = pass.seen != seen_ || pass.problems != problems_ || pass.settings != settings_;
    settings_ = std::move(pass.settings);
    problems_ = std::move(pass.problems);
    seen_ = std::move(pass.seen);
    good_ = std::move(pass.good);
    return changed ? std::optional(fresh) : std::nullopt;
}

SettingsPreview SettingsFiles::preview(const std::string& name, const std::string& bytes) const {
    Pass pass(*this, {{name, bytes}});
    std::erase_if(pass.problems, [&](const SettingsProblem& problem) { return problem.file != name; });
    const bool understood = pass.good.contains(name) && pass.good.at(name) == bytes;
    return {std::move(pass.settings), {understood, std::move(pass.problems)}};
}

void SettingsFiles::watch_directories() {
    if (!events_) return;
    watch_error_ = 0;
    const auto watch = [this](const Path& path) {
        constexpr unsigned kinds = IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE | IN_ATTRIB | IN_ONLYDIR;
        if (inotify_add_watch(events_.get(), path.c_str(), kinds) < 0 && errno != ENOENT) watch_error_ = errno;
    };
    watch(directory_);
    watch(directory_ / "projects");
    for (const std::string& project : project_names(directory_)) watch(directory_ / "projects" / project);
}

// A file that has only just been created is still being written, unless it is a link.
bool SettingsFiles::is_own_program(std::string_view name, unsigned event) const {
    for (const auto& [project, info] : settings_.app_infos) {
        for (const FileSpec& file : info.files) {
            std::error_code ignored;
            if (file.name != name) continue;
            if ((event & IN_CREATE) == 0 || fs::is_symlink(directory_ / "projects" / project / name, ignored))
                return true;
        }
    }
    return false;
}

void SettingsFiles::read_events() {
    alignas(inotify_event) std::array<char, 4096> buffer{};
    const ssize_t size = ::read(events_.get(), buffer.data(), buffer.size());
    for (ssize_t at = 0; at < size;) {
        const auto* event = reinterpret_cast<const inotify_event*>(&buffer[at]);
        const bool matters =
            (event->mask & (IN_ISDIR | IN_Q_OVERFLOW)) != 0 ||
            (event->len > 0 && (is_settings_file(event->name) || is_own_program(event->name, event->mask)));
        // Not put off by later events, which a task could cause without end.
        if (matters && !settle_.pending()) settle_.fire_after(settle_time);
        at += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    }
}

}  // namespace holdfast
