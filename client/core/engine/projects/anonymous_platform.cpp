#include "client/core/engine/projects/anonymous_platform.h"

#include <algorithm>
#include <tuple>

#include "api/base/text.h"
#include "client/core/policy/resource_usage.h"

namespace holdfast {
namespace {

constexpr double cpus_per_card = 10;  // BOINC's guess at the speed of a program that states none

VersionKey key_of(const HostInfo& host, const AppInfo::Version& listed) {
    VersionKey key = listed.spec.key;
    if (key.platform.empty()) key.platform = host.platforms.front();
    return key;
}

class AppInfoMerge : private AnonymousPlatformDeps {
public:
    AppInfoMerge(const AnonymousPlatformDeps& deps, ProjectId project)
        : AnonymousPlatformDeps(deps), project_(project) {}

    void apply(const AppInfo* info) {
        if (info) {
            for (const FileSpec& file : info->files) claim(file);
            for (const AppInfo::Version& listed : info->versions) {
                // An empty record, which is filled in below as any other is.
                VersionSpec spec{.key = key_of(host_, listed)};
                if (!state_.of_project(project_).versions.contains(spec.key))
                    state_.add(AppVersion{.project = project_, .spec = std::move(spec), .own = true});
            }
        }
        for (const auto& [key, id] : state_.of_project(project_).versions) {
            const AppVersion& version = state_.version(id);
            set_lacking(version, info ? take_listed(version, *info) : restore(version));
        }
        if (changed_) advance_tasks();
    }

private:
    void claim(const FileSpec& named) {
        if (!check_file_name(named.name)) return;
        const File* known = state_.find_file(project_, named.name);
        if (known && (known->own || !known->spec.upload_urls.empty())) return;
        const FileId id = known ? known->id : state_.add(File{.project = project_, .spec = {.name = named.name}});
        transfers_.drop(id);
        File& file = state_.edit(id);
        file.own = file.signature_checked = true;
        file.state = FileState::present;
        file.spec.executable |= named.executable;
        changed_ = true;
    }

    // Its own entry; else the newest valid one of the same application and plan class.
    const AppInfo::Version* entry_for(const VersionKey& key, const AppInfo& info) const {
        const auto merit = [&](const AppInfo::Version& listed) {
            return std::tuple(key_of(host_, listed) == key, listed.defect.empty(), listed.spec.key.number);
        };
        const AppInfo::Version* best = nullptr;
        for (const AppInfo::Version& listed : info.versions) {
            if (listed.spec.key.app != key.app || listed.spec.key.plan_class != key.plan_class) continue;
            if (!best || merit(listed) > merit(*best)) best = &listed;
        }
        return best;
    }

    // This and the next return why the version's tasks must wait.
    std::string take_listed(const AppVersion& version, const AppInfo& info) {
        const AppInfo::Version* listed = entry_for(version.spec.key, info);
        if (!listed) return "it lists no version of that application and plan class";
        if (!listed->defect.empty()) return listed->defect;
        if (version.spec.usage.on_cards() && !listed->spec.usage.on_cards() && state_.tasks_of(version.id) > 0)
            return "these tasks were sent for a card, and its <app_version> has no <coproc>";

        VersionSpec spec = listed->spec;
        spec.key = version.spec.key;
        if (spec.flops <= 0 && spec.usage.resource == version.spec.usage.resource) spec.flops = version.spec.flops;
        if (spec.flops <= 0) spec.flops = host_.cpu_flops * (spec.usage.cpus + spec.usage.cards * cpus_per_card);
        if (version.own && spec == version.spec) return {};
        state_.replace_spec(version.id, std::move(spec), version.own ? version.displaced : version.spec);
        state_.edit(version.id).own = changed_ = true;
        return {};
    }

    // Tasks that were sent for the user's program go on with it.
    std::string restore(const AppVersion& version) {
        if (!version.own) return {};
        if (!version.displaced) return version.spec.files.empty() ? "the file has been removed" : "";
        state_.replace_spec(version.id, *version.displaced, std::nullopt);
        state_.edit(version.id).own = false;
        changed_ = true;
        return {};
    }

    void set_lacking(const AppVersion& version, std::string cause) {
        if (cause == version.lacking) return;
        state_.edit(version.id).lacking = std::move(cause);
        clock_.replan_now();
        if (version.lacking.empty()) return;
        std::vector<std::string_view> names;
        for (const auto& [name, id] : state_.of_project(project_).tasks) {
            const Task& task = state_.task(id);
            if (task.version == version.id && task.stage <= Stage::computing) names.push_back(name);
        }
        if (names.empty()) return;
        log_.write(project_,
                   fmt::format("Task {}{} must wait, and nothing is deleted: {}", names.front(),
                               names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "",
                               describe(Reason{Why::no_program, label(version), version.lacking}, {})),
                   Severity::notice);
    }

    // The files that they need have changed.
    void advance_tasks() {
        for (const TaskId id : state_.task_ids(project_)) {
            const Task& task = state_.task(id);
            if (!task.outcome && !task.running && !active_tasks_.contains(id)) lifecycle_.advance(id);
        }
        clock_.replan_now();
    }

    ProjectId project_;
    bool changed_ = false;
};

}  // namespace

void AnonymousPlatform::apply_app_info(ProjectId project) {
    AppInfoMerge(*this, project).apply(app_info_of(settings_, state_.project(project)));
}

bool is_on_offer(const Snapshot& snapshot, const AppVersion& version) {
    const AppInfo* info = app_info_of(snapshot.settings, snapshot.project(version.project));
    if (!info) return true;
    return version.lacking.empty() && std::ranges::any_of(info->versions, [&](const auto& listed) {
               return key_of(snapshot.host, listed) == version.spec.key;
           });
}

void AnonymousPlatform::settings_changed() {
    for (const auto& [id, project] : state_.projects()) apply_app_info(id);
}

// Before their download begins, so that no task ever has a chance to change them.
void AnonymousPlatform::protect_programs() {
    std::erase_if(protected_, [&](const auto& entry) { return !state_.projects().contains(entry.first); });
    for (const auto& [id, project] : state_.projects()) {
        std::set<std::string_view> names;
        for (const auto& [key, version] : state_.of_project(id).versions) {
            for (const FileRef& file : state_.version(version).spec.files) names.insert(file.file_name);
        }
        auto& [url, told] = protected_[id];
        if (url == project.url && std::equal(names.begin(), names.end(), told.begin(), told.end())) continue;
        url = project.url;
        told.assign(names.begin(), names.end());
        processes_.protect_programs(directory_name(url), told);
    }
}

void AnonymousPlatform::step() {
    for (const auto& [id, project] : state_.projects()) {
        if (project.leaving != Leaving::no) continue;
        // So it is after an attachment or a reset.
        if (state_.of_project(id).versions.empty()) apply_app_info(id);
        if (const AppConfig* config = app_config_of(settings_, project)) point_out_unknown_apps(project, *config);
    }
    protect_programs();
}

void AnonymousPlatform::point_out_unknown_apps(const Project& project, const AppConfig& config) {
    std::vector<std::string> known;
    for (const auto& [key, id] : state_.of_project(project.id).versions) {
        if (known.empty() || known.back() != key.app) known.push_back(key.app);
    }
    const auto check = [&](const std::string& name) {
        if (known.empty() || std::ranges::count(known, name) > 0) return;
        if (!told_unknown_.emplace(project.id, name).second) return;
        log_.write(project.id,
                   fmt::format("app_config.xml names the application \"{}\", which is not known yet. Its settings "
                               "apply if it arrives. Known: {}",
                               name, join(known, ", ")),
                   Severity::notice);
    };
    for (const AppConfig::App& app : config.apps) check(app.name);
    for (const AppConfig::Version& version : config.versions) check(version.app_name);
}

}  // namespace holdfast
