#include "client/adapters/store/ended_tasks.h"

namespace holdfast {
namespace {

constexpr const char* table_name = "ended_tasks";

// Of each fate, so that a stream of successes does not push out last week's failure.
constexpr int kept = 1000;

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

void describe_all(Cells& cells, EndedTask& task) {
    cells("id", task.id);
    describe_fields(cells, task);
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

Result<EndedTasks> EndedTasks::open(sql::Database& database) {
    EndedTask blank;
    auto writer = Table::open(database, table_name, [&](Cells& cells) { describe_fields(cells, blank); }, 2);
    if (!writer) return fail(writer);
    auto reader = Table::open(database, table_name, [&](Cells& cells) { describe_all(cells, blank); }, 1);
    if (!reader) return fail(reader);
    auto trim =
        database.prepare(fmt::format("DELETE FROM {0} WHERE fate = ?1 AND id <= "
                                     "(SELECT id FROM {0} WHERE fate = ?1 ORDER BY id DESC LIMIT 1 OFFSET {1})",
                                     table_name, kept));
    if (!trim) return fail(trim);
    return EndedTasks(database, std::move(*writer), std::move(*reader), std::move(*trim));
}

Status EndedTasks::add(const std::vector<EndedTask>& tasks, Now now) {
    for (EndedTask task : tasks) {
        if (auto done = writer_.put([&](Cells& cells) { describe_fields(cells, task); }, now); !done) return done;
    }
    for (const Fate fate : {Fate::succeeded, Fate::failed, Fate::aborted}) {
        if (std::none_of(tasks.begin(), tasks.end(), [&](const EndedTask& task) { return fate_of(task) == fate; }))
            continue;
        trim_.bind(0, static_cast<std::int64_t>(fate));
        if (auto done = trim_.run(); !done) return done;
    }
    return {};
}

Result<EndedPage> EndedTasks::find(const EndedFilter& filter) {
    std::string where = "WHERE ?1 IN ('', device) AND (?2 = '' OR instr(lower(name), ?2) > 0)";
    if (filter.id) where += fmt::format(" AND id = {}", *filter.id);
    if (filter.fate) where += fmt::format(" AND fate = {}", static_cast<int>(*filter.fate));

    auto count = database_->prepare(fmt::format("SELECT count(*) FROM {} {}", table_name, where));
    if (!count) return fail(count);
    count->bind(0, filter.device);
    count->bind(1, filter.search);
    if (const auto row = count->next_row(); !row) return fail(row);

    EndedPage page{.total = count->integer(0)};
    const Status loaded =
        reader_.load([&](Cells& cells) { describe_all(cells, page.tasks.emplace_back()); }, {},
                     fmt::format("{} ORDER BY {} {} LIMIT {} OFFSET {}", where, column_of(filter.order),
                                 filter.descending ? "DESC" : "ASC", filter.most, filter.offset),
                     {filter.device, filter.search});
    if (!loaded) return fail(loaded);
    return page;
}

}  // namespace holdfast
