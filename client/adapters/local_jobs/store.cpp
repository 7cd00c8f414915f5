#include "client/adapters/local_jobs/store.h"

#include <algorithm>
#include <array>

#include "api/base/text.h"
#include "api/os/file_info.h"
#include "client/adapters/slots/file_md5.h"

namespace holdfast::local {
namespace {

constexpr const char* file_name = "project.db";

// A format is SQLite's user_version. The one before this was never released.
constexpr std::int64_t first_format = 2;

// Step N leads to first_format + N. A released step never changes: add one instead. Times are Unix seconds.
constexpr std::array steps{R"(
CREATE TABLE identity(
    id INTEGER PRIMARY KEY CHECK (id = 1), port INTEGER NOT NULL, account_key TEXT NOT NULL,
    transfer_secret TEXT NOT NULL, public_key TEXT NOT NULL, private_key TEXT NOT NULL);
CREATE TABLE hosts(id INTEGER PRIMARY KEY, cross_project_id TEXT NOT NULL);
CREATE TABLE builds(
    application TEXT NOT NULL, version INTEGER NOT NULL, md5 TEXT NOT NULL, bytes INTEGER NOT NULL,
    signature TEXT NOT NULL, PRIMARY KEY (application, version));
CREATE TABLE jobs(
    id INTEGER PRIMARY KEY AUTOINCREMENT, application TEXT NOT NULL, version INTEGER NOT NULL,
    directory BLOB NOT NULL, arguments BLOB NOT NULL, -- each is followed by a zero byte
    parts INTEGER NOT NULL, backend TEXT NOT NULL, resource TEXT NOT NULL, device TEXT NOT NULL,
    state TEXT NOT NULL, units INTEGER NOT NULL, units_done INTEGER NOT NULL, message TEXT NOT NULL,
    submitted REAL NOT NULL, finished REAL NOT NULL,
    input_paths BLOB NOT NULL DEFAULT '', output_paths BLOB NOT NULL DEFAULT ''); -- packed as the arguments are
CREATE INDEX jobs_by_state ON jobs(state);
CREATE TABLE plans(job INTEGER PRIMARY KEY, xml TEXT NOT NULL);
CREATE TABLE inputs(
    job INTEGER NOT NULL, file TEXT NOT NULL, bytes INTEGER NOT NULL, md5 TEXT NOT NULL, PRIMARY KEY (job, file));
CREATE TABLE tasks(
    name TEXT PRIMARY KEY, job INTEGER NOT NULL, unit INTEGER NOT NULL, host INTEGER NOT NULL,
    resource TEXT NOT NULL, backend TEXT NOT NULL, speed REAL NOT NULL, overdue REAL NOT NULL,
    state TEXT NOT NULL, error TEXT NOT NULL);
CREATE INDEX tasks_by_job ON tasks(job);
)"};

constexpr std::int64_t newest_format = first_format + std::ssize(steps) - 1;

// In the order of the enumerations.
constexpr std::array<std::string_view, 7> job_states{"splitting", "computing", "joining", "unjoined",
                                                     "done",      "failed",    "aborted"};
constexpr std::array<std::string_view, 4> task_states{"sent", "done", "failed", "withdrawn"};

template <class State, class Names>
State state_named(const Names& names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    return found != names.end() ? static_cast<State>(found - names.begin()) : State::failed;
}

std::string packed(const std::vector<std::string>& words) {
    std::string bytes;
    for (const std::string& word : words) bytes.append(word).push_back('\0');
    return bytes;
}

std::vector<std::string> unpacked(std::string_view bytes) {
    const auto words = split(bytes, '\0');
    return {words.begin(), words.end() - 1};
}

// 0 if it has no tables yet.
Result<std::int64_t> stored_format(Database& database, const Path& file) {
    std::int64_t format = 0;
    database.run("PRAGMA user_version", {}, [&](Row row) { format = row.integer(); });
    if (format == 0 || (format >= first_format && format <= newest_format)) return format;
    if (format > 0 && format < first_format) {
        return fail(
            "{} was written by a Holdfast from before the first release (format {}; this one reads from {}). Let "
            "that build finish its jobs, and then move the folder away",
            to_utf8(file), format, first_format);
    }
    return fail("{} was written by a later Holdfast (format {}; this one reads up to {})", to_utf8(file), format,
                newest_format);
}

// Only the project itself changes its file.
Status migrate_schema(Database& database, const Path& file, Database::Access access) {
    const auto stored = stored_format(database, file);
    if (!stored) return fail(stored);
    if (*stored < newest_format && access == Database::Access::read)
        return fail(ErrorKind::try_again, "{} has yet to be set up by the local project", to_utf8(file));
    for (std::int64_t format = std::max(*stored + 1, first_format); format <= newest_format; ++format) {
        database.script(steps.at(format - first_format));
        database.script(fmt::format("PRAGMA user_version = {}", format).c_str());
    }
    return {};
}

}  // namespace

std::string_view name_of(JobState state) {
    return job_states.at(static_cast<std::size_t>(state));
}

bool Store::exists(const Path& directory) {
    return file_info(directory / file_name).has_value();
}

Result<Store> Store::open(const Path& directory, Database::Access access) {
    const Path file = directory / file_name;
    auto database = Database::open(file, access);
    if (!database) return fail(database);
    if (access == Database::Access::write) {
        // Choosing the journal may write to the file, which must wait until its format is known to be ours.
        if (const auto format = stored_format(*database, file); !format) return fail(format);
        database->script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
    }
    const Status current = database->transaction([&] { return migrate_schema(*database, file, access); });
    if (!current) return fail(current);
    return Store(directory, std::move(*database));
}

Identity Store::identity() {
    Identity found;
    database_.run("SELECT port, account_key, transfer_secret, public_key, private_key FROM identity", {}, [&](Row row) {
        found = {static_cast<int>(row.integer()), row.text(), row.text(), row.text(), row.text()};
    });
    return found;
}

void Store::save(const Identity& identity) {
    database_.run("REPLACE INTO identity VALUES (1, ?, ?, ?, ?, ?)",
                  {std::int64_t{identity.port}, identity.account_key, identity.transfer_secret, identity.public_key,
                   identity.private_key});
}

std::int64_t Store::host(std::int64_t claimed_id, std::string_view cross_project_id) {
    std::int64_t id = 0;
    database_.run("SELECT id FROM hosts WHERE id = ?1 OR (cross_project_id = ?2 AND ?2 != '') ORDER BY id = ?1",
                  {claimed_id, cross_project_id}, [&](Row row) { id = row.integer(); });
    if (id != 0) return id;
    database_.run("INSERT INTO hosts(cross_project_id) VALUES (?)", {cross_project_id});
    return database_.last_id();
}

std::optional<Build> Store::build(std::string_view application, std::int64_t version) {
    std::optional<Build> found;
    database_.run(
        "SELECT application, version, md5, bytes, signature FROM builds WHERE application = ? AND ? IN (0, version) "
        "ORDER BY version DESC LIMIT 1",
        {application, version},
        [&](Row row) { found = Build{row.text(), row.integer(), row.text(), row.integer(), row.text()}; });
    return found;
}

void Store::add(const Build& build) {
    database_.run("INSERT INTO builds VALUES (?, ?, ?, ?, ?)",
                  {build.application, build.version, build.md5, build.bytes, build.signature});
}

std::vector<Job> Store::select_jobs(std::string_view condition, const std::vector<Database::Value>& values) {
    const std::string statement = fmt::format(
        "SELECT id, application, version, directory, arguments, parts, backend, resource, device, input_paths, "
        "output_paths, state, units, units_done, message, submitted, finished FROM jobs WHERE {} ORDER BY id",
        condition);
    std::vector<Job> found;
    database_.run(statement.c_str(), values, [&](Row row) {
        found.push_back({row.integer(), row.text(), row.integer(), row.text(), unpacked(row.text()), row.integer(),
                         row.text(), row.text(), row.text(), unpacked(row.text()), unpacked(row.text()),
                         state_named<JobState>(job_states, row.text()), row.integer(), row.integer(), row.text(),
                         from_unix_seconds(row.real()), from_unix_seconds(row.real())});
    });
    return found;
}

std::vector<Job> Store::jobs() {
    return select_jobs("1", {});
}

std::vector<Job> Store::jobs_not_over() {
    return select_jobs("state IN ('splitting', 'computing', 'joining', 'unjoined')", {});
}

std::optional<Job> Store::job(std::int64_t id) {
    const std::vector<Job> found = select_jobs("id = ?", {id});
    return found.empty() ? std::nullopt : std::optional(found.front());
}

std::int64_t Store::add(const Job& job) {
    const std::string arguments = packed(job.arguments);
    const std::string input_paths = packed(job.inputs);
    const std::string output_paths = packed(job.outputs);
    database_.run(
        "INSERT INTO jobs VALUES (NULL, ?, ?, CAST(? AS BLOB), CAST(? AS BLOB), ?, ?, ?, ?, ?, 0, 0, '', ?, 0, "
        "CAST(? AS BLOB), CAST(? AS BLOB))",
        {job.application, job.version, job.directory, arguments, job.parts, job.backend, job.resource, job.device,
         name_of(job.state), unix_seconds(job.submitted), input_paths, output_paths});
    return database_.last_id();
}

void Store::save(const Job& job) {
    database_.run("UPDATE jobs SET state = ?, units = ?, units_done = ?, message = ?, finished = ? WHERE id = ?",
                  {name_of(job.state), job.units, job.units_done, job.message, unix_seconds(job.finished), job.id});
    if (!job.is_over()) return;
    database_.run("DELETE FROM plans WHERE job = ?", {job.id});
    database_.run("DELETE FROM inputs WHERE job = ?", {job.id});
    database_.run("DELETE FROM tasks WHERE job = ?", {job.id});
}

void Store::add_plan(std::int64_t job, std::string_view plan, const std::vector<Input>& inputs) {
    database_.run("INSERT INTO plans VALUES (?, ?)", {job, plan});
    for (const Input& input : inputs) {
        database_.run("INSERT INTO inputs VALUES (?, ?, ?, ?)", {job, input.file, input.bytes, input.md5});
    }
}

std::string Store::plan(std::int64_t job) {
    std::string text;
    database_.run("SELECT xml FROM plans WHERE job = ?", {job}, [&](Row row) { text = row.text(); });
    return text;
}

std::vector<Input> Store::inputs(std::int64_t job) {
    std::vector<Input> found;
    database_.run("SELECT file, bytes, md5 FROM inputs WHERE job = ? ORDER BY file", {job},
                  [&](Row row) { found.push_back({row.text(), row.integer(), row.text()}); });
    return found;
}

std::vector<Task> Store::select_tasks(std::string_view condition, const std::vector<Database::Value>& values) {
    const std::string statement = fmt::format(
        "SELECT name, job, unit, host, resource, backend, speed, overdue, state, error FROM tasks WHERE {}", condition);
    std::vector<Task> found;
    database_.run(statement.c_str(), values, [&](Row row) {
        found.push_back({row.text(), row.integer(), row.integer(), row.integer(), row.text(), row.text(), row.real(),
                         from_unix_seconds(row.real()), state_named<TaskState>(task_states, row.text()), row.text()});
    });
    return found;
}

std::vector<Task> Store::tasks(std::int64_t job) {
    return select_tasks("job = ? ORDER BY rowid", {job});
}

std::optional<Task> Store::task(std::string_view name) {
    const std::vector<Task> found = select_tasks("name = ?", {name});
    return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<WallTime> Store::next_overdue(WallTime after) {
    const auto found = select_tasks("state = 'sent' AND overdue > ? ORDER BY overdue LIMIT 1", {unix_seconds(after)});
    return found.empty() ? std::nullopt : std::optional(found.front().overdue);
}

void Store::save(const Task& task) {
    database_.run("REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  {task.name, task.job, task.unit, task.host, task.resource, task.backend, task.speed,
                   unix_seconds(task.overdue), task_states.at(static_cast<std::size_t>(task.state)), task.error});
}

Result<Digest> digest_of(const Path& path) {
    const auto file = open_file(path, Open::read);
    if (!file) return fail(file);
    const Result<std::string> md5 = file_md5(*file);
    if (!md5) return fail_system(md5.error(), "cannot read " + to_utf8(path));
    return Digest{size_of(*file), *md5};
}

}  // namespace holdfast::local
