#include "client/adapters/store/history.h"

#include "api/os/clock.h"
#include "client/adapters/store/ended_tasks.h"
#include "client/adapters/store/rows.h"
#include "client/adapters/store/schema.h"
#include "client/adapters/store/store.h"

namespace holdfast {
namespace {

template <class Record, class Keep>
Status read_rows(sql::Database& database, const char* name, const Keep& keep, const std::string& filter = {},
                 const std::vector<std::string>& arguments = {}) {
    Record blank;
    auto table = Table::open(database, name, [&](Cells& cells) { describe_row(cells, blank); }, 1);
    if (!table) return fail(table);
    const auto read = [&](Cells& cells) {
        Record record;
        describe_row(cells, record);
        keep(record);
    };
    return table->load(read, {mono_now(), wall_now()}, filter, arguments);
}

// When the client last saved, if it did not exit cleanly. Format 3 does not record that.
std::optional<WallTime> unclean_stop(sql::Database& database) {
    auto query = database.prepare("SELECT saved_at FROM client WHERE running");
    if (!query || !query->next_row().value_or(false)) return std::nullopt;
    return from_unix_seconds(query->real(0));
}

}  // namespace

Result<StoredHistory> read_history(const Path& data_directory, const IncidentFilter& incidents,
                                   const EndedFilter& ended) {
    const Path path = data_directory / database_name;
    StoredHistory history;
    const auto read = [&](sql::Database database) -> Status {
        database.leave_log_at_close();
        if (const auto format = stored_format(database); !format) return fail(format);
        if (const auto time = unclean_stop(database); time && incidents.device.empty() && incidents.task.empty())
            history.incidents.push_back(
                {.time = *time,
                 .happened = "the client was killed, or the computer went down, some time after this",
                 .done = "its tasks resume when it is started again"});
        const auto keep_incident = [&](const Incident& one) { history.incidents.push_back(one); };
        const auto keep_label = [&](const Device& device) { history.labels[device.card.id] = label(device); };
        Status status = read_rows<Incident>(database, "incidents", keep_incident, incident_query(incidents),
                                            {incidents.device, incidents.task});
        if (status) status = read_rows<Device>(database, "devices", keep_label);
        if (!status) return status;
        return EndedTasks::open(database)
            .and_then([&](EndedTasks table) { return table.find(ended); })
            .map([&](EndedPage page) { history.ended = std::move(page.tasks); });
    };
    const Status status = sql::Database::open_to_read(path).and_then(read);
    if (!status) return fail("cannot read {}: {}", to_utf8(path), status.error().message);
    return history;
}

}  // namespace holdfast
