#include "client/programs/cli/history_source.h"

#include <algorithm>
#include <limits>

#include "api/base/text.h"
#include "client/adapters/store/history.h"
#include "client/adapters/store/store.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/terminal.h"
#include "client/rpc/json/event_log.h"
#include "client/rpc/json/history_records.h"

namespace holdfast::cli {
namespace {

using http::url_escaped;

class LiveHistory final : public HistorySource {
public:
    explicit LiveHistory(Client client) : client_(std::move(client)) {}

    Result<Json> messages(int most) const override { return client_.get(fmt::format("messages?limit={}", most)); }

    Result<Json> incidents(const IncidentFilter& filter) const override {
        return client_.get(fmt::format("history?limit={}&device_id={}&task_name={}", filter.most,
                                       url_escaped(filter.device), url_escaped(filter.task)));
    }

    Result<Json> ended_tasks(bool only_failed, const std::string& search, int most) const override {
        return client_.get(fmt::format("history/tasks?limit={}&outcome={}&search={}", most, only_failed ? "failed" : "",
                                       url_escaped(search)));
    }

    Result<Json> ended_task(std::int64_t id) const override { return client_.get(fmt::format("history/tasks/{}", id)); }

    Result<std::vector<Named>> cards_and_tasks(std::string_view name) const override {
        return candidates(client_, name, {Kind::card, Kind::task});
    }

private:
    Client client_;
};

class SavedHistory final : public HistorySource {
public:
    explicit SavedHistory(Path directory) : directory_(std::move(directory)) {}

    Result<Json> messages(int most) const override {
        const auto all = read_event_log(directory_);
        if (!all) return fail(all);
        std::vector<Json> latest;
        for (auto message = all->end() - std::min<std::ptrdiff_t>(most, std::ssize(*all)); message != all->end();)
            latest.push_back(web::to_json(*message++));
        return Json::object({{"messages", latest}, {"total", all->size()}});
    }

    Result<Json> incidents(const IncidentFilter& filter) const override {
        const auto history = read_history(directory_, filter, {.most = 0});
        if (!history) return fail(history);
        std::vector<Json> found;
        for (const Incident& incident : history->incidents) {
            if (std::ssize(found) < filter.most)
                found.push_back(web::to_json(incident, label_of(*history, incident.device)));
        }
        return Json::object({{"incidents", found}});
    }

    Result<Json> ended_tasks(bool only_failed, const std::string& search, int most) const override {
        const auto history = read_history(directory_, {},
                                          {.fate = only_failed ? std::optional(Fate::failed) : std::nullopt,
                                           .search = to_lower(search),
                                           .most = std::numeric_limits<int>::max()});
        if (!history) return fail(history);
        std::vector<Json> found;
        for (const EndedTask& task : history->ended) {
            if (std::ssize(found) < most)
                found.push_back(web::to_json(task, label_of(*history, task.device), web::WithStderr::no));
        }
        return Json::object({{"tasks", found}, {"total", history->ended.size()}});
    }

    Result<Json> ended_task(std::int64_t id) const override {
        const auto history = read_history(directory_, {}, {.id = id});
        if (!history) return fail(history);
        if (history->ended.empty()) return fail("the history has no task with the id {}", id);
        const EndedTask& task = history->ended.front();
        return web::to_json(task, label_of(*history, task.device), web::WithStderr::yes);
    }

    Result<std::vector<Named>> cards_and_tasks(std::string_view /*name*/) const override {
        const auto history = read_history(directory_, {}, {.most = 0});
        if (!history) return fail(history);
        std::vector<Named> cards;
        for (const auto& [id, label] : history->labels) {
            const std::string brief = label.substr(0, label.find(" ("));
            std::string with_colon = brief;
            std::replace(with_colon.begin(), with_colon.end(), ' ', ':');
            cards.push_back({Kind::card, label, {label, brief, with_colon, id}, "", Json::object({{"id", id}})});
        }
        return cards;
    }

private:
    static Json label_of(const StoredHistory& history, const DeviceId& card) {
        const auto found = history.labels.find(card);
        return http::text_or_null(found != history.labels.end() ? found->second : card);
    }

    Path directory_;
};

std::filesystem::file_time_type last_ran(const Path& directory) {
    std::error_code ignored;  // a file that is not there has the earliest time
    return std::max(std::filesystem::last_write_time(directory / event_log_name, ignored),
                    std::filesystem::last_write_time(directory / database_name, ignored));
}

}  // namespace

Result<std::unique_ptr<HistorySource>> find_history(const Invocation& invocation) {
    auto client = Client::find(invocation);
    if (client) return std::make_unique<LiveHistory>(std::move(*client));
    if (!invocation.host.empty()) return fail(client);
    Path directory = own_directory(invocation.directory).value_or(invocation.system_directory);
    if (invocation.directory.empty() &&
        (may_be_running(invocation.system_directory) || last_ran(invocation.system_directory) > last_ran(directory))) {
        directory = invocation.system_directory;
    }
    if (may_be_running(directory) || last_ran(directory) == std::filesystem::file_time_type::min()) return fail(client);
    print_line(fmt::format("No client is running in {}. This is what it left.", to_utf8(directory)), stderr);
    return std::make_unique<SavedHistory>(directory);
}

}  // namespace holdfast::cli
