#include "client/adapters/store/history_tables.h"

#include <set>

namespace holdfast {
namespace {

constexpr int incidents_kept = 10'000;

// Of each fate, so that a stream of successes does not push out last week's failure.
constexpr int ended_kept = 1000;

void describe_fields(Cells& cells, EndedTask& task) {
    Fate fate = fate_of(task);
    cells("project_url", task.project_url);
    cells("name", task.name);
    cells("project", task.project);
    cells("application", task.application);
    cells("device", task.device);
    cells("received", task.received);
    cells("ended", task.ended);
    cells("cpu_seconds", task.progress.cpu);
    cells("elapsed_seconds", task.progress.elapsed);
    cells("fraction", task.progress.fraction);
    cells("restarts", task.restarts);
    cells("fate", fate);
    cells("report_state", task.state);
    cells("exit_status", task.exit_status);
    cells("cause", task.cause);
    cells("stderr", task.stderr_tail);
}

void describe_with_id(Cells& cells, EndedTask& task) {
    cells("id", task.id);
    describe_fields(cells, task);
}

Table ended_table(sql::Database& database, void (*describe_task)(Cells&, EndedTask&)) {
    EndedTask blank;
    return {database, "ended_tasks", [&](Cells& cells) { describe_task(cells, blank); }};
}

std::string_view column_of(EndedFilter::Order order) {
    switch (order) {
        case EndedFilter::Order::name: return "name";
        case EndedFilter::Order::elapsed: return "elapsed_seconds";
        case EndedFilter::Order::ended: break;
    }
    return "id";
}

}  // namespace

HistoryTables::HistoryTables(sql::Database& database)
    : database_(database),
      incidents_(database, "incidents", row_of(Incident())),
      ended_(ended_table(database, describe_fields)) {}

Status HistoryTables::prepare() {
    return incidents_.prepare().and_then([&] { return ended_.prepare(); });
}

Status HistoryTables::add(const std::vector<Incident>& incidents, Now now) {
    if (incidents.empty()) return {};
    for (const Incident& incident : incidents) {
        if (auto done = incidents_.put(row_of(incident), now); !done) return done;
    }
    return database_.execute(
        fmt::format("DELETE FROM incidents WHERE id <= (SELECT max(id) FROM incidents) - {}", incidents_kept));
}

Status HistoryTables::add(const std::vector<EndedTask>& tasks, Now now) {
    std::set<Fate> fates;
    for (EndedTask task : tasks) {
        fates.insert(fate_of(task));
        if (auto done = ended_.put([&](Cells& cells) { describe_fields(cells, task); }, now); !done) return done;
    }
    for (const Fate fate : fates) {
        auto done = database_.execute(
            fmt::format("DELETE FROM ended_tasks WHERE fate = {0} AND id <= "
                        "(SELECT id FROM ended_tasks WHERE fate = {0} ORDER BY id DESC LIMIT 1 OFFSET {1})",
                        static_cast<int>(fate), ended_kept));
        if (!done) return done;
    }
    return {};
}

Status HistoryTables::find(const IncidentFilter& filter, std::vector<Incident>& found) const {
    const std::string where = fmt::format("WHERE ?1 IN ('', device) AND ?2 IN ('', task) ORDER BY id DESC LIMIT {}",
                                          std::max(filter.most, 0));
    const auto keep = [&](Incident&& incident) { found.push_back(std::move(incident)); };
    return incidents_.load(reader<Incident>(keep), {}, where, {filter.device, filter.task});
}

Result<EndedPage> HistoryTables::find(const EndedFilter& filter) const {
    std::string where = "WHERE ?1 IN ('', device) AND (?2 = '' OR instr(lower(name), ?2) > 0)";
    if (filter.id) where += fmt::format(" AND id = {}", *filter.id);
    if (filter.fate) where += fmt::format(" AND fate = {}", static_cast<int>(*filter.fate));
    const std::vector<sql::Value> arguments{filter.device, filter.search};
    EndedPage page;
    const auto count = [&](const sql::Statement& row) { page.total = row.integer(0); };
    Status status = database_.query("SELECT count(*) FROM ended_tasks " + where, arguments, count);
    where += fmt::format(" ORDER BY {} {} LIMIT {} OFFSET {}", column_of(filter.order),
                         filter.descending ? "DESC" : "ASC", filter.most, filter.offset);
    const auto read = [&](Cells& cells) { describe_with_id(cells, page.tasks.emplace_back()); };
    if (status) status = ended_table(database_, describe_with_id).load(read, {}, where, arguments);
    if (!status) return fail(status);
    return page;
}

}  // namespace holdfast
