#include "client/core/engine/indexed_state.h"

#include <algorithm>
#include <cassert>

namespace holdfast {
namespace {

template <class Id, class Record>
std::int64_t highest_id(const std::map<Id, Record>& table) {
    return table.empty() ? 0 : static_cast<std::int64_t>(table.rbegin()->first);
}

}  // namespace

IndexedState::IndexedState(State state) : state_(std::move(state)) {
    last_id_ = std::max(
        {highest_id(state_.projects), highest_id(state_.versions), highest_id(state_.files), highest_id(state_.tasks)});
    for (const auto& [id, project] : state_.projects) index(project);
    for (const auto& [id, file] : state_.files) index(file);
    for (const auto& [id, version] : state_.versions) index(version);
    for (const auto& [id, task] : state_.tasks) index(task);
}

std::vector<TaskId> IndexedState::task_ids(ProjectId id) const {
    std::vector<TaskId> ids;
    ids.reserve(of_project(id).tasks.size());
    for (const auto& [name, task] : of_project(id).tasks) ids.push_back(task);
    return ids;
}

int IndexedState::free_slot() const {
    int slot = 0;
    while (slots_.contains(slot) || reserved_slots_.contains(slot)) ++slot;
    return slot;
}

const Task* IndexedState::find_task(ProjectId project, std::string_view name) const {
    const auto& tasks = of_project(project).tasks;
    const auto found = tasks.find(name);
    return found == tasks.end() ? nullptr : &state_.tasks.at(found->second);
}

const File* IndexedState::find_file(ProjectId project, std::string_view name) const {
    const auto& files = of_project(project).files;
    const auto found = files.find(name);
    return found == files.end() || !found->second.id ? nullptr : &state_.files.at(*found->second.id);
}

void IndexedState::count_uses(ProjectId project, const std::vector<FileRef>& refs, int step) {
    auto& files = by_project_.at(project).files;
    for (const FileRef& ref : refs) {
        const auto entry = files.try_emplace(ref.file_name).first;
        entry->second.uses += step;
        if (entry->second.uses == 0 && !entry->second.id) files.erase(entry);
    }
}

void IndexedState::count_uses(const AppVersion& version, int step) {
    count_uses(version.project, version.spec.files, step);
    if (version.displaced) count_uses(version.project, version.displaced->files, step);
}

void IndexedState::index(const AppVersion& version) {
    by_project_.at(version.project).versions[version.spec.key] = version.id;
    count_uses(version, 1);
}

void IndexedState::index(const File& file) {
    ProjectIndex& owned = by_project_.at(file.project);
    owned.files[file.spec.name].id = file.id;
    if (file.sticky_until) owned.expiring.insert(file.id);
}

void IndexedState::index(const Task& task) {
    by_project_.at(task.project).tasks[task.spec.name] = task.id;
    ++task_counts_[task.version];
    count_uses(task.project, task.spec.inputs, 1);
    count_uses(task.project, task.spec.outputs, 1);
    enter_stage(task);
}

void IndexedState::enter_stage(const Task& task) {
    queue_.add(task);
    if (task.stage == Stage::reporting) by_project_.at(task.project).reporting.insert(task.id);
    if (task.slot) slots_.insert(*task.slot);
}

void IndexedState::leave_stage(const Task& task) {
    queue_.remove(task);
    if (task.stage == Stage::reporting) by_project_.at(task.project).reporting.erase(task.id);
    if (task.slot) slots_.erase(*task.slot);
}

template <class Id, class Record>
Id IndexedState::insert(std::map<Id, Record>& table, std::set<Id>& changed, Record record) {
    const Id id = record.id = Id{++last_id_};
    changed.insert(changed.end(), id);
    index(table.emplace_hint(table.end(), id, std::move(record))->second);
    return id;
}

ProjectId IndexedState::add(Project project) {
    return insert(state_.projects, changes_.projects, std::move(project));
}

VersionId IndexedState::add(AppVersion version) {
    return insert(state_.versions, changes_.versions, std::move(version));
}

FileId IndexedState::add(File file) {
    return insert(state_.files, changes_.files, std::move(file));
}

TaskId IndexedState::add(Task task) {
    return insert(state_.tasks, changes_.tasks, std::move(task));
}

ClientRecord& IndexedState::edit_client() {
    changes_.client = true;
    return state_.client;
}

Project& IndexedState::edit(ProjectId id) {
    changes_.projects.insert(id);
    return state_.projects.at(id);
}

AppVersion& IndexedState::edit(VersionId id) {
    changes_.versions.insert(id);
    return state_.versions.at(id);
}

File& IndexedState::edit(FileId id) {
    changes_.files.insert(id);
    return state_.files.at(id);
}

Device& IndexedState::edit(const DeviceId& id) {
    changes_.devices.insert(id);
    best_cards_.clear();
    return state_.devices[id];
}

Device& IndexedState::edit_unsaved(const DeviceId& id) {
    best_cards_.clear();
    return state_.devices.at(id);
}

Pairing& IndexedState::edit(const PairingKey& key) {
    changes_.pairings.insert(key);
    return state_.pairings[key];
}

void IndexedState::edit(TaskId id, const std::function<void(Task&)>& change) {
    changes_.tasks.insert(id);
    edit_unsaved(id, change);
}

void IndexedState::replace_spec(VersionId id, VersionSpec spec, std::optional<VersionSpec> displaced) {
    AppVersion& version = edit(id);
    assert(spec.key == version.spec.key);
    count_uses(version, -1);
    if (spec != version.spec) {
        version = {id, version.project, std::move(spec), version.own, {}, version.lacking};
        remove_pairings([&](const PairingKey& key) { return key.first == id; });
    }
    version.displaced = std::move(displaced);
    count_uses(version, 1);
}

void IndexedState::set_sticky_until(FileId id, std::optional<MonoTime> end) {
    File& file = edit(id);
    file.sticky_until = end;
    std::set<FileId>& expiring = by_project_.at(file.project).expiring;
    if (end) {
        expiring.insert(id);
    } else {
        expiring.erase(id);
    }
}

void IndexedState::edit_unsaved(TaskId id, const std::function<void(Task&)>& change) {
    Task& task = state_.tasks.at(id);
    leave_stage(task);
    change(task);
    enter_stage(task);
}

void IndexedState::remove_pairings(const std::function<bool(const PairingKey&)>& matches) {
    std::erase_if(state_.pairings, [&](const auto& entry) {
        if (!matches(entry.first)) return false;
        changes_.pairings.insert(entry.first);
        return true;
    });
}

void IndexedState::remove(ProjectId id) {
    assert(of_project(id).tasks.empty() && of_project(id).files.empty() && of_project(id).versions.empty());
    changes_.projects.insert(id);
    by_project_.erase(id);
    state_.projects.erase(id);
}

void IndexedState::remove(VersionId id) {
    assert(tasks_of(id) == 0);
    const AppVersion& version = state_.versions.at(id);
    by_project_.at(version.project).versions.erase(version.spec.key);
    count_uses(version, -1);
    remove_pairings([&](const PairingKey& key) { return key.first == id; });
    task_counts_.erase(id);
    queue_.typical_tasks.erase(id);
    changes_.versions.insert(id);
    state_.versions.erase(id);
}

void IndexedState::remove(FileId id) {
    const File& file = state_.files.at(id);
    auto& files = by_project_.at(file.project).files;
    assert(files.at(file.spec.name).uses == 0);
    files.erase(file.spec.name);
    by_project_.at(file.project).expiring.erase(id);
    changes_.files.insert(id);
    state_.files.erase(id);
}

void IndexedState::remove(TaskId id) {
    const Task& task = state_.tasks.at(id);
    leave_stage(task);
    by_project_.at(task.project).tasks.erase(task.spec.name);
    --task_counts_[task.version];
    count_uses(task.project, task.spec.inputs, -1);
    count_uses(task.project, task.spec.outputs, -1);
    changes_.tasks.insert(id);
    state_.tasks.erase(id);
}

void IndexedState::remove(const DeviceId& id) {
    remove_pairings([&](const PairingKey& key) { return key.second == id; });
    changes_.devices.insert(id);
    best_cards_.clear();
    state_.devices.erase(id);
}

}  // namespace holdfast
