#include "client/adapters/boinc_import/import_export.h"

#include <algorithm>

#include "api/base/plural.h"
#include "api/base/text.h"
#include "api/os/clock.h"
#include "client/adapters/boinc_import/directory_lock.h"
#include "client/adapters/boinc_import/state_files.h"
#include "client/adapters/settings/file_io.h"
#include "client/adapters/slots/directories.h"
#include "client/adapters/store/repair.h"
#include "client/adapters/store/store.h"
#include "client/core/model/containers.h"
#include "client/formats/boinc_state/side_files.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast {
namespace {

// Our folder in the data directory, and what is in it.
constexpr const char* folder_name = "handover";
constexpr const char* imported_name = "imported";
constexpr const char* exported_name = "exported";
constexpr const char* remainder_name = "remainder.xml";
constexpr const char* receipt_name = "receipt";  // from an export until the next start: its digest, and the venue

// More requests than the stock client can have made since client_state_prev.xml. A gap in rpc_seqno is harmless.
constexpr int unrecorded_requests = 100;

// It covers our state too, so that a database that has been lost or put back is not taken for the export's source.
std::string digest_of(const StockFiles& files, const State& state) {
    Md5 md5;
    md5.update(files.state);
    for (const auto& [name, bytes] : files.accounts) md5.update(bytes);
    for (const auto& [id, project] : state.projects)
        md5.update(fmt::format("{} {} {}\n", project.url, project.host_id, project.rpc_seqno));
    md5.update(fmt::format("{} {}", state.client.cross_project_id, state.tasks.size()));
    return md5.finish();
}

std::string some_of(std::vector<std::string> names) {
    constexpr std::size_t most = 20;
    const std::size_t all = names.size();
    names.resize(std::min(all, most));
    return join(names, ", ") + (all > most ? fmt::format(" and {} more", all - most) : "");
}

int slots_in_use(const State& state) {
    int slots = 0;
    for (const auto& [id, task] : state.tasks) slots = std::max(slots, task.slot.value_or(-1) + 1);
    return slots;
}

// We run a task with the newest program of its plan class in app_info.xml. The stock client discards one whose very
// version is not listed there.
bool fit_to_app_info(AppVersion& version, const std::string& bytes) {
    if (bytes.empty()) {
        if (version.displaced) version.spec = *version.displaced;
        version.own = version.own && !version.displaced;
        return !version.own;
    }
    AppInfo info;
    read_app_info(bytes, info, {});
    VersionKey& key = version.spec.key;
    std::optional<VersionKey> newest;
    for (const AppInfo::Version& entry : info.versions) {
        VersionKey listed = entry.spec.key;
        if (listed.platform.empty()) listed.platform = key.platform;
        if (listed == key) return true;
        if (listed.app == key.app && listed.plan_class == key.plan_class && (!newest || listed.number > newest->number))
            newest = listed;
    }
    if (newest) key = *newest;
    return newest.has_value();
}

struct Fitted {
    std::optional<State> state;          // none where there is nothing to change, since it may be large
    std::vector<std::string> discarded;  // tasks that the stock client will discard
};

// Makes a state agree with the projects' app_info.xml files as strictly as the stock client demands.
Fitted fitted_to_app_infos(const Path& directory, const State& state) {
    std::optional<State> fitted;
    std::vector<std::string> discarded;
    for (const auto& [id, version] : state.versions) {
        const Path home = project_path(directory, directory_name(state.projects.at(version.project).url));
        const std::string bytes = read_settings_file(home / "app_info.xml", Links::refuse).value_or("");
        if (bytes.empty() && !version.own) continue;
        if (!fitted) fitted = state;
        if (fit_to_app_info(fitted->versions.at(id), bytes)) continue;
        for (const auto& [task_id, task] : state.tasks) {
            if (task.version == id) discarded.push_back(task.spec.name);
        }
    }
    return {std::move(fitted), std::move(discarded)};
}

class Importer {
public:
    Importer(const Path& directory, Store& store, Now now, const FindCards& find_cards)
        : directory_(directory), folder_(directory / folder_name), store_(store), now_(now), find_cards_(find_cards) {}

    Result<ImportNotes> run(std::optional<State>* unchanged) {
        auto found = find_stock_files(directory_);
        if (!found) return refuse(found.error());
        const std::string receipt = read_plain_file(folder_ / receipt_name).value_or("");
        const auto lines = split(receipt, '\n');
        if (lines.size() > 1) venue_ = lines[1];

        // This is the case after a kill, and in a new directory.
        const bool nothing_there =
            found->files.accounts.empty() &&
            (found->state_name.empty() || (found->fell_back() && found->stems_from_placeholder()));
        Result<State> state = nothing_there ? State() : store_.load(now_);
        if (!state) return fail(state);
        const bool own = !nothing_there && !receipt.empty() && !found->fell_back() &&
                         lines.front() == digest_of(found->files, *state);
        if (!nothing_there && !own) state = import_state(*found, *state, !receipt.empty());
        if (!state) return fail(state);

        Status status = ensure_directory(folder_, 0700);
        if (status) status = upgrade_remainder(nothing_there ? nullptr : &*state);
        if (status && venue_) status = set_venue_in_preferences(directory_, *venue_);
        if (status && (!nothing_there || found->state_name.empty()))
            status = withdraw_stock_files(directory_, own ? folder_ / exported_name : Path(), slots_in_use(*state));
        if (status) status = remove_file(folder_ / receipt_name);
        if (!status) return fail(status);
        collect_side_files(directory_, *state);
        lock_out_stock_client(directory_, true);
        if (own && unchanged) *unchanged = std::move(*state);
        return std::move(notes_);
    }

private:
    Failure refuse(const Error& error) const {
        return fail("cannot take over from BOINC in {}: {}. Nothing has been changed", to_utf8(directory_),
                    error.message);
    }

    // The database comes first, so this is safe to repeat.
    Status upgrade_remainder(State* loaded) const {
        const std::string bytes = read_plain_file(folder_ / remainder_name).value_or("");
        if (!contains(bytes, "total_duration") && !contains(bytes, "cpid_time")) return {};
        Result<State> state = loaded ? *loaded : store_.load(now_);
        if (!state) return fail(state);
        Remainder remainder = read_remainder_file(bytes);
        if (!adopt_remainder(remainder, *state)) return {};
        if (Status saved = store_.commit(*state, replacing(*state, *state), Survives::a_power_cut, now_); !saved)
            return saved;
        if (loaded) *loaded = std::move(*state);
        return write_file(folder_ / remainder_name, write_remainder_file(remainder), Sync::yes, secret_mode);
    }

    Result<State> import_state(const FoundFiles& found, const State& ours, bool was_exported) {
        auto theirs = read_stock_state(found.files, now_);
        if (!theirs) return refuse(theirs.error());
        const Provenance provenance{
            !found.state_name.empty() && !found.stems_from_placeholder(), [&](const Project& project) {
                return was_exported || !entry_exists(project_path(directory_, directory_name(project.url)));
            }};
        Merged merged = merge_states(ours, theirs->state, provenance);
        if (found.fell_back() && provenance.describes_host) {
            for (const ProjectId id : merged.taken) merged.state.projects.at(id).rpc_seqno += unrecorded_requests;
            notes_.push_back({"client_state.xml is damaged or missing, so " + found.state_name + " was read instead",
                              Severity::notice});
        }
        const auto restarted = read_side_files(directory_, merged, find_cards_);
        if (merged.host_taken) venue_ = theirs->extras.venue;

        Status status = ensure_directory(folder_, 0700);
        if (status && (provenance.describes_host || !merged.taken.empty() || !merged.stale.empty()))
            status = back_up(std::move(theirs->extras.remainder), merged);
        if (status) status = store_.commit(merged.state, replacing(ours, merged.state), Survives::a_power_cut, now_);
        if (!status) return fail(status);
        tell(merged, restarted);
        return std::move(merged.state);
    }

    Status back_up(Remainder remainder, const Merged& merged) const {
        if (Status kept = back_up_stock_files(directory_, folder_ / imported_name); !kept) return kept;
        if (merged.taken.size() < merged.state.projects.size())
            remainder.merge(read_remainder_file(read_plain_file(folder_ / remainder_name).value_or("")));
        return write_file(folder_ / remainder_name, write_remainder_file(remainder), Sync::yes, secret_mode);
    }

    void tell(const Merged& merged, const std::vector<std::string>& restarted) {
        const auto list = [&](const std::vector<std::string>& names, std::string_view words, Severity severity) {
            if (!names.empty()) notes_.push_back({fmt::format("{}: {}", words, some_of(names)), severity});
        };
        if (!merged.taken.empty()) {
            notes_.push_back({fmt::format("Took over from BOINC, and now holding {}. Its state is kept in {}/{}",
                                          count_projects_and_tasks(merged.state), folder_name, imported_name)});
        }
        list(merged.stale, "client_state.xml is older than what Holdfast knows of these projects, and was not used",
             Severity::notice);
        for (const ProjectId id : merged.taken) {
            const Project& project = merged.state.projects.at(id);
            if (!project.authenticator.empty()) continue;
            notes_.push_back(
                {fmt::format("{} is missing, so the account key for {} is not known. Its tasks are kept, but "
                             "it cannot be contacted until you run `holdfast attach {}`, or put that file "
                             "back and restart",
                             account_file_name(project.url), project.title(), project.url),
                 Severity::notice});
        }
        list(merged.detached, "BOINC has detached from these projects", Severity::info);
        list(restarted, "The slots of these tasks have been emptied, so they start again", Severity::notice);
        std::vector<std::string> waiting;
        for (const Task* task : unfinished_container_tasks(merged.state)) waiting.push_back(task->spec.name);
        list(waiting,
             "These tasks need a container or a virtual machine, which Holdfast cannot provide. They wait, and BOINC "
             "can finish them",
             Severity::notice);
    }

    const Path& directory_;
    Path folder_;
    Store& store_;
    Now now_;
    const FindCards& find_cards_;
    std::optional<std::string> venue_;
    ImportNotes notes_;
};

}  // namespace

Status check_not_migrating(const Path& directory) {
    for (const auto& [name, flag] : {std::pair{incoming_name, ""}, {outgoing_name, " --undo"}}) {
        if (entry_exists(directory / name))
            return fail("`holdfast migrate{}` has not finished with {}; run it again", flag, to_utf8(directory));
    }
    return {};
}

Result<ImportNotes> import_boinc_state(const Path& directory, Store& store, Now now, const FindCards& find_cards,
                                       std::optional<State>* unchanged) {
    return Importer(directory, store, now, find_cards).run(unchanged);
}

Result<ImportNotes> export_boinc_state(const Path& directory, const State& state, Now now) {
    const Path folder = directory / folder_name;
    const StockExtras extras{venue_in_preferences(directory),
                             read_remainder_file(read_plain_file(folder / remainder_name).value_or(""))};
    ImportNotes notes;
    const auto [fitted, discarded] = fitted_to_app_infos(directory, state);
    if (!discarded.empty()) {
        notes.push_back(
            {"BOINC would discard these tasks, because app_info.xml lists no program for them: " + some_of(discarded),
             Severity::notice});
    }
    for (const auto& [id, project] : state.projects) {
        if (!project.authenticator.empty()) continue;
        notes.push_back({"BOINC would discard this project, because its account key is missing: " + project.title(),
                         Severity::notice});
    }
    const StockFiles files = write_stock_state(fitted ? *fitted : state, extras, now);

    Status status = ensure_directory(folder, 0700);
    if (status) status = write_file(folder / receipt_name, digest_of(files, state) + '\n' + extras.venue, Sync::yes);
    if (status) status = write_side_files(directory, state);
    if (status) status = set_venue_in_preferences(directory, "");
    if (status) status = publish_stock_files(directory, files);
    if (!status) {
        return fail(
            "could not write the state for BOINC: {}. Holdfast has lost nothing, and `holdfast export` tries again",
            status.error().message);
    }
    lock_out_stock_client(directory, false);
    return notes;
}

Result<ImportNotes> export_directory(const Path& directory) {
    if (const Status whole = check_not_migrating(directory); !whole) return fail(whole);
    const auto repaired = repair_store(directory);
    if (!repaired) return fail(repaired);
    const auto store = open_store(directory);
    if (!store) return fail(store);
    const Now now{mono_now(), wall_now()};
    auto notes = import_boinc_state(directory, **store, now);
    if (!notes) return notes;
    if (*repaired) notes->push_back({**repaired, Severity::notice});
    const auto state = (*store)->load(now);
    if (!state) return fail(state);
    auto more = export_boinc_state(directory, *state, now);
    if (!more) return more;
    notes->insert(notes->end(), more->begin(), more->end());
    notes->push_back(
        {fmt::format("Wrote {} with {}", to_utf8(directory / stock_state_name), count_projects_and_tasks(*state))});
    return notes;
}

std::string count_projects_and_tasks(const State& state) {
    return counted(state.projects.size(), "project") + " and " + counted(state.tasks.size(), "task");
}

std::vector<const Task*> unfinished_container_tasks(const State& state) {
    std::vector<const Task*> tasks;
    for (const auto& [id, task] : state.tasks) {
        if (!task.outcome && needs_container(state.versions.at(task.version).spec)) tasks.push_back(&task);
    }
    return tasks;
}

}  // namespace holdfast
