// A Control for testing faces: a test fills in what it shows, and reads back the commands that it was given.
#pragma once

#include <fmt/core.h>

#include <array>

#include "client/core/engine/control.h"

namespace holdfast::test {

class FakeControl : public Control {
public:
    Now clock{MonoTime(Seconds(1000)), from_unix_seconds(1'800'000'000)};
    State data;
    Settings chosen;
    std::deque<Message> log;
    std::vector<Incident> history;     // newest first
    std::vector<EndedTask> ended;      // given as they are, whatever the filter
    mutable EndedFilter ended_filter;  // the last that was asked for
    std::map<TaskId, std::string> stderr_texts;
    ClientView client_view;
    std::map<ProjectId, ProjectView> project_views;  // what has no entry gets the default view
    std::map<DeviceId, DeviceView> device_views;
    std::map<TaskId, TaskView> task_views;

    // "attach URL KEY NAME", "project 1 suspend", "task 2 abort", "mode gpus never 60", "device ID paused -", "quit".
    std::vector<std::string> commands;
    std::string refusal;  // if set, every command fails with it
    int looks = 0;

    Project& add_project(const std::string& url, const std::string& name) {
        const auto id = next_id(data.projects);
        return data.projects[id] = Project{.id = id, .url = url, .authenticator = "secret-key", .name = name};
    }
    AppVersion& add_version(const Project& project, const VersionSpec& spec) {
        const auto id = next_id(data.versions);
        return data.versions[id] = AppVersion{.id = id, .project = project.id, .spec = spec};
    }
    Task& add_task(const AppVersion& version, const std::string& name) {
        const auto id = next_id(data.tasks);
        task_views[id].usage = version.spec.usage;
        return data.tasks[id] =
                   Task{.id = id,
                        .project = version.project,
                        .version = version.id,
                        .spec = {.name = name, .workunit = "wu_" + name, .deadline = clock.wall + Seconds(86400)},
                        .received = clock.wall,
                        .stage = Stage::computing};
    }
    File& add_file(const Project& project, const FileSpec& spec, FileState file_state) {
        const auto id = next_id(data.files);
        return data.files[id] = File{.id = id, .project = project.id, .spec = spec, .state = file_state};
    }
    Device& add_device(const Card& card, int number) {
        return data.devices[card.id] = Device{.card = card, .number = number, .health = Health::usable};
    }
    void add_message(Severity severity, const std::string& project, const std::string& text) {
        log.push_back({log.empty() ? 1 : log.back().number + 1, clock.wall, severity, project, text});
    }

    Now now() const override { return clock; }
    const State& state() const override { return data; }
    const Settings& settings() const override { return chosen; }
    const std::deque<Message>& messages() const override { return log; }
    std::vector<Incident> incidents(const IncidentFilter& filter) const override {
        std::vector<Incident> found;
        for (const Incident& incident : history) {
            const bool wanted = (filter.device.empty() || filter.device == incident.device) &&
                                (filter.task.empty() || filter.task == incident.task);
            if (wanted && std::ssize(found) < filter.most) found.push_back(incident);
        }
        return found;
    }

    Result<EndedPage> ended_tasks(const EndedFilter& filter) const override {
        ended_filter = filter;
        return EndedPage{ended, std::ssize(ended)};
    }
    std::vector<BusyPeriod> busy_periods() const override { return {}; }
    std::string stderr_of(const Task& task) const override { return or_default(stderr_texts, task.id); }

    const Project* find_project(std::string_view url) const override {
        for (const auto& [id, project] : data.projects) {
            if (same_project(project.url, url)) return &project;
        }
        return nullptr;
    }
    const Task* find_task(ProjectId project, std::string_view name) const override {
        return find_named(data.tasks, project, name);
    }
    const File* find_file(ProjectId project, std::string_view name) const override {
        return find_named(data.files, project, name);
    }

    ClientView view() const override { return client_view; }
    ProjectView view(const Project& project) const override { return or_default(project_views, project.id); }
    DeviceView view(const Device& device) const override { return or_default(device_views, device.card.id); }
    TaskView view(const Task& task) const override { return or_default(task_views, task.id); }
    void keep_telemetry_fresh() override { ++looks; }

    Status attach(std::string_view url, std::string_view authenticator, std::string_view name) override {
        return record(fmt::format("attach {} {} {}", url, authenticator, name));
    }
    Status command(ProjectId project, ProjectCommand what) override {
        constexpr std::array names{"update", "suspend", "resume",           "no_new_work",   "allow_new_work",
                                   "reset",  "detach",  "detach_when_done", "stay_when_done"};
        return record(fmt::format("project {} {}", index(project), names.at(index(what))));
    }
    Status command(TaskId task, TaskCommand what) override {
        constexpr std::array names{"suspend", "resume", "abort"};
        return record(fmt::format("task {} {}", index(task), names.at(index(what))));
    }
    Status suspend(ProjectId project, std::optional<Seconds> duration) override {
        return record(fmt::format("project {} suspend{}", index(project), duration ? " " + spell(duration) : ""));
    }
    Status suspend(TaskId task, std::optional<Seconds> duration) override {
        return record(fmt::format("task {} suspend{}", index(task), duration ? " " + spell(duration) : ""));
    }
    Result<int> command_all(const std::vector<TaskId>& tasks, TaskCommand what) override {
        int obeyed = 0;
        for (const TaskId task : tasks) obeyed += command(task, what) ? 1 : 0;
        return obeyed;
    }
    Status set_mode(ModeOf what, std::optional<RunMode> mode, std::optional<Seconds> duration) override {
        constexpr std::array subjects{"computing", "gpus", "network"};
        constexpr std::array modes{"always", "automatic", "never"};
        return record(fmt::format("mode {} {} {}", subjects.at(index(what)), mode ? modes.at(index(*mode)) : "restore",
                                  spell(duration)));
    }
    Status set_device_mode(const DeviceId& device, DeviceMode mode, std::optional<Seconds> duration) override {
        return record(fmt::format("device {} {} {}", device, name_of(mode), spell(duration)));
    }
    void quit() override { commands.emplace_back("quit"); }

private:
    template <class Enum>
    static std::size_t index(Enum value) {
        return static_cast<std::size_t>(value);
    }
    template <class Id, class Record>
    static Id next_id(const std::map<Id, Record>& records) {
        return static_cast<Id>(records.empty() ? 1 : index(records.rbegin()->first) + 1);
    }
    template <class Id, class View>
    static View or_default(const std::map<Id, View>& views, const Id& id) {
        const auto found = views.find(id);
        return found == views.end() ? View{} : found->second;
    }
    template <class Id, class Record>
    static const Record* find_named(const std::map<Id, Record>& records, ProjectId project, std::string_view name) {
        for (const auto& [id, each] : records) {
            if (each.project == project && each.spec.name == name) return &each;
        }
        return nullptr;
    }
    static std::string spell(std::optional<Seconds> duration) {
        return duration ? fmt::format("{:g}", duration->count()) : "-";
    }

    Status record(std::string text) {
        if (!refusal.empty()) return fail("{}", refusal);
        commands.push_back(std::move(text));
        return {};
    }
};

}  // namespace holdfast::test
