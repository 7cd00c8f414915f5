#include "client/adapters/store/repair.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/channel/init_data.h"
#include "api/channel/slot_files.h"
#include "api/os/clock.h"
#include "api/os/directory.h"
#include "api/os/lookup.h"
#include "client/adapters/store/backup_copy.h"
#include "client/adapters/store/schema.h"
#include "client/adapters/store/store.h"
#include "client/formats/boinc_state/placeholder_state.h"

namespace holdfast {
namespace {

namespace fs = std::filesystem;

// More than a host can have made since the copy. A lower number than a server has seen costs the host its identity.
constexpr std::int64_t requests_since_copy = 100'000;

// The task whose work is in a slot. The task itself can write there, so this follows no symlink and never blocks.
Task* owner_of(const Path& slot, State& state) {
    const auto file = open_file(slot / slot_file::init_data, Open::read | Open::no_follow | Open::no_wait);
    const auto data = read_init_data(file ? read_all(*file, 1 << 20).value_or("") : "");
    if (!data) return nullptr;
    for (auto& [id, task] : state.tasks) {
        const Project& project = state.projects.at(task.project);
        // No other project's task can know the account key.
        if (task.spec.name == data->result_name && data->authenticator == project.authenticator &&
            Path(data->project_dir).filename() == directory_name(project.url))
            return &task;
    }
    return nullptr;
}

// Other tasks may have taken over slots since the copy was made, and no task may resume from another's checkpoint.
Status match_slots(const Path& directory, const Path& aside, State& state) {
    std::map<TaskId, int> held;
    for (const Path& slot : entries_of(directory / "slots")) {
        const std::string name = to_utf8(slot.filename());
        const auto number = parse_integer(name);
        const Task* task = number && *number >= 0 && *number <= INT32_MAX ? owner_of(slot, state) : nullptr;
        if (task && task->stage <= Stage::computing && held.emplace(task->id, *number).second) continue;
        if (std::error_code ignored; fs::is_empty(slot, ignored)) continue;
        if (const Status moved = rename_path(slot, aside / ("slot " + name)); !moved)
            return fail_system(moved.error(), "cannot move " + to_utf8(slot));
    }
    for (auto& [id, task] : state.tasks) {
        if (task.stage > Stage::computing) continue;
        task.slot = held.contains(id) ? std::optional(held.at(id)) : std::nullopt;
        task.started = task.running = task.slot.has_value();  // so that the way in which it ended is looked at
        if (task.started) task.stage = Stage::computing;
        if (!task.started) task.saved = {};
        task.attempts.uploaded_before = true;
    }
    return {};
}

// A task that starts afresh removes its old outputs, and these may be results that were never uploaded.
void keep_outputs(const Path& directory, const Path& aside, const State& state) {
    const Result<Fd> kept = open_directory(aside);
    for (const auto& [id, task] : state.tasks) {
        if (!kept || task.stage > Stage::computing || task.started) continue;
        const Path path = directory / "projects" / directory_name(state.projects.at(task.project).url);
        const Result<Fd> project = open_file(path, Open::read | Open::directory);
        for (const FileRef& ref : task.spec.outputs) {
            if (!project || !check_file_name(ref.file_name)) continue;
            if (const auto output = find_entry(*project, ref.file_name, Parents::existing))
                (void)rename_entry(output->directory, output->name, *kept, "output " + output->name);
        }
    }
}

std::int64_t commits_of(const Path& path) {
    auto database = sql::Database::open_to_read(path);
    return database ? commits_in(*database) : 0;
}

bool has_stock_state(const Path& directory) {
    const auto text = read_file(directory / stock_state_name);
    return text && !is_state_summary(*text) && !stems_from_placeholder(*text);
}

// A task that was reported must not be run and reported again, perhaps with another outcome.
void drop_removed(const LaterCommits& later, State& state, Changes& changes) {
    for (const TaskId id : later.removed_tasks) {
        if (state.tasks.erase(id) > 0) changes.tasks.insert(id);
    }
    std::set<std::pair<ProjectId, std::string>> used;
    const auto use = [&](ProjectId project, const std::vector<FileRef>& refs) {
        for (const FileRef& ref : refs) used.emplace(project, ref.file_name);
    };
    for (const auto& [id, version] : state.versions) use(version.project, version.spec.files);
    for (const auto& [id, task] : state.tasks) {
        use(task.project, task.spec.inputs);
        use(task.project, task.spec.outputs);
    }
    for (const FileId id : later.removed_files) {
        const auto file = state.files.find(id);
        if (file == state.files.end() || used.contains({file->second.project, file->second.spec.name})) continue;
        state.files.erase(file);
        changes.files.insert(id);
    }
}

// Makes the database that is to take over, in `work`.
Status rebuild(const Path& directory, const Path& source, const Path& aside, const Path& work) {
    const Path target = work / database_name;
    const Status copied = sql::copy_database(source, target);
    if (!copied) return fail("cannot copy it: {}", copied.error().message);
    const LaterCommits later = read_commit_log(directory / database_name, commits_of(target));
    const auto store = open_store(work, Copies::none, later.last);
    if (!store) return fail(store);
    const Now now{mono_now(), wall_now()};
    auto state = (*store)->load(now);
    if (!state) return fail(state);
    Changes changes;
    // A stock state is newer than any copy and is imported next, with whatever BOINC has done in the slots since.
    if (!has_stock_state(directory)) {
        drop_removed(later, *state, changes);
        if (auto matched = match_slots(directory, aside, *state); !matched) return matched;
        keep_outputs(directory, aside, *state);
    }
    for (const auto& [id, task] : state->tasks) changes.tasks.insert(id);
    for (auto& [id, project] : state->projects) {
        if (const auto known = later.projects.find(id); known != later.projects.end()) {
            project.host_id = known->second.host_id;
            project.rpc_seqno = std::max(project.rpc_seqno, known->second.rpc_seqno);
        }
        project.rpc_seqno += requests_since_copy;
        project.update_wanted = true;  // a server may send again what has been lost
        changes.projects.insert(id);
    }
    return (*store)->commit(*state, changes, Survives::a_power_cut, now);
}

// The damaged file keeps its name until the last step, so that a repair that is cut short is done again.
Result<Path> replace_database(const Path& directory, const Path& source) {
    const Result<Path> folder = make_temporary_directory(directory / "damaged-");
    if (!folder) return fail(folder);
    const Path& aside = *folder;
    const Path work = aside / "new";
    const Path database = directory / database_name;
    if (auto made = make_directories(work); !made) return fail(made);
    if (auto rebuilt = rebuild(directory, source, aside, work); !rebuilt) return fail(rebuilt);
    std::error_code error;
    if (fs::exists(database, error)) fs::copy_file(database, aside / database_name, error);
    for (const char* suffix : {"-wal", "-shm"}) {
        const Path log = Path(database) += suffix;
        if (!error && fs::exists(log, error)) fs::rename(log, aside / log.filename(), error);
    }
    if (!error) (void)sync_path(directory);  // the old log must never meet the new file
    if (!error) fs::rename(work / database_name, database, error);
    if (error) return fail_system(error, "cannot put it in place");
    (void)remove_empty_directory(work);
    return sync_path(directory).map([&] { return Path(aside); });
}

using Repaired = Result<std::optional<std::string>>;

Repaired use_copy(const Path& directory, const std::string& trouble) {
    const Path copy = backup_copy_of(directory / database_name);
    if (const Status usable = verify_database(copy); !usable)
        return fail("{}. Its copy is of no use either: {}. Move both away to start afresh", trouble,
                    printable(usable.error().message));
    const WallTime made(std::chrono::floor<std::chrono::seconds>(file_info(copy).value_or(FileInfo()).modified));
    const auto aside = replace_database(directory, copy);
    if (!aside) return fail("{}. Its copy could not be used: {}", trouble, aside.error().message);
    return fmt::format(
        "{}. Holdfast goes on from its copy of {} UTC. What was there, and work that the copy does not know of, are "
        "kept in {}",
        trouble, describe_utc(made), to_utf8(*aside));
}

// The database is intact, but may be older than what servers have been told.
Repaired undo_rollback(const Path& directory) {
    const Path database = directory / database_name;
    const std::int64_t commits = commits_of(database);
    if (read_commit_log(database, commits).last == commits) return std::nullopt;
    const std::string trouble = fmt::format(
        "{} has been rolled back to an earlier state: its write-ahead log was lost or damaged, or a backup was "
        "restored",
        to_utf8(database));
    const Path copy = backup_copy_of(database);
    if (commits_of(copy) > commits && verify_database(copy)) return use_copy(directory, trouble);
    const auto aside = replace_database(directory, database);
    if (!aside) return fail("{}. It could not be mended: {}", trouble, aside.error().message);
    return fmt::format("{}. Holdfast goes on, and reports nothing twice. Work that it no longer knows of is kept in {}",
                       trouble, to_utf8(*aside));
}

}  // namespace

Result<std::optional<std::string>> repair_store(const Path& data_directory) {
    const Path database = data_directory / database_name;
    const Path copy = backup_copy_of(database);
    std::error_code error;
    if (!fs::exists(database, error)) {
        // `migrate --undo` renames it on purpose.
        if (fs::exists(copy, error) && !fs::exists(to_utf8(database) + ".migrated", error))
            return use_copy(data_directory, to_utf8(database) + " is missing");
        fs::rename(copy, Path(copy) += ".old", error);  // it is no copy of the database that will be made
        remove_commit_log(database);
        return std::nullopt;
    }
    const Status intact = verify_database(database);
    if (intact) return undo_rollback(data_directory);
    if (intact.error().kind != ErrorKind::damaged) return std::nullopt;
    const std::string damage = fmt::format("{} is damaged: {}", to_utf8(database), printable(intact.error().message));
    if (fs::exists(copy, error)) return use_copy(data_directory, damage);
    if (intact.error().message != empty_database)
        return fail("{}. There is no copy of it. Move it away to start afresh", damage);
    if (read_commit_log(database, 0).last == 0) return std::nullopt;  // the first start was cut short
    remove_commit_log(database);
    return damage + ". There is no copy of it, so Holdfast starts afresh";
}

}  // namespace holdfast
