#include "client/programs/shared/progress.h"

#include <algorithm>
#include <map>

#include "api/base/plural.h"
#include "client/programs/shared/wording.h"

namespace holdfast::cli {
namespace {

constexpr int bar_width = 20;

std::string bar(double fraction) {
    const int full = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * bar_width);
    return fmt::format("[{}{}] {}", std::string(full, '#'), std::string(bar_width - full, '.'), percent(fraction));
}

bool holds(const Json& task, const std::string& card) {
    const std::vector<Json> ids = task["device_ids"].items();
    if (card.empty()) return task["usage"]["cards"].number() == 0;
    return std::ranges::any_of(ids, [&](const Json& id) { return id.text() == card; });
}

// The card's identity is empty for the CPU.
void add_rows(std::vector<Row>& rows, const std::string& label, const std::string& card, const std::string& if_idle,
              const std::vector<Json>& tasks, bool with_bars) {
    const std::size_t before = rows.size();
    for (const Json& task : tasks) {
        if (task["activity"].text() != "running" || !holds(task, card)) continue;
        const double done = task["fraction_done"].number();
        rows.push_back({rows.size() == before ? label : "",
                        fmt::format("{}  {}", with_bars ? bar(done) : percent(done), task["name"].text())});
    }
    if (rows.size() == before) rows.push_back({label, if_idle});
}

}  // namespace

std::vector<Row> device_rows(const Json& devices, const std::vector<Json>& tasks, bool with_bars) {
    std::vector<Row> rows;
    for (const Json& device : devices.items()) {
        const Json reason = device["reason"];
        add_rows(rows, device["label"].text(), device["id"].text(),
                 reason.is_null() ? "busy" : "idle: " + reason["text"].text(), tasks, with_bars);
    }
    add_rows(rows, "CPU", "", "idle", tasks, with_bars);
    return rows;
}

std::vector<std::string> task_lines(const TaskList& list, const Json& devices) {
    if (list.total == 0) return {"No tasks."};
    std::vector<Row> rows{{"TASK", "PROJECT", "ON", "DONE", "LEFT", "STATE"}};
    for (const Json& task : list.tasks) {
        const bool ended = !task["outcome"].is_null();
        rows.push_back({task["name"].text(), task["project_name"].text(), task_place(task, devices),
                        percent(task["fraction_done"].number()),
                        ended ? "-" : describe(Seconds(task["remaining_seconds"].number())), task_state(task)});
    }
    std::vector<std::string> lines = aligned(rows);
    if (const std::int64_t more = list.total - std::ssize(list.tasks); more > 0)
        lines.push_back(fmt::format("and {} more", more));
    return lines;
}

double JobProgress::fraction() const {
    std::map<std::string, double> units;  // two devices may be racing for one
    for (const Json& task : tasks) {
        const bool failed = !task["outcome"].is_null() && !task["outcome"]["succeeded"].flag();
        double& best = units[task["workunit"].text()];
        if (!failed) best = std::max(best, task["fraction_done"].number());
    }
    double done = job["units_done"].number();
    for (const auto& unit : units) done += unit.second;
    return std::min(done / std::max(job["units"].number(), 1.0), job["state"].text() == "done" ? 1.0 : 0.99);
}

std::vector<std::string> JobProgress::lines() const {
    std::vector<Row> rows = device_rows(devices, tasks, true);
    const bool moving = std::ranges::any_of(tasks, [](const Json& task) { return task["reason"].is_null(); });
    const std::string state = job["state"].text();
    const std::string note = state != "computing"      ? "; " + state
                             : moving || tasks.empty() ? ""
                                                       : "; " + task_state(tasks.front());
    rows.insert(rows.begin(),
                {job["name"].text(), fmt::format("{}  {} of {} done{}", bar(fraction()), job["units_done"].integer(),
                                                 counted(job["units"].integer(), "unit"), note)});
    return aligned(rows);
}

Result<JobProgress> job_progress(const Client& client, const Json& job) {
    const auto cards = client.get("devices");
    if (!cards) return fail(cards);
    const std::string prefix = job["name"].text() + '_';
    auto list = client.tasks("search=" + http::url_escaped(prefix));
    if (!list) return fail(list);
    std::erase_if(list->tasks, [&](const Json& task) { return !task["name"].text().starts_with(prefix); });
    return JobProgress{job, (*cards)["devices"], std::move(list->tasks)};
}

bool has_ended(const Json& job) {
    const std::string state = job["state"].text();
    return state != "splitting" && state != "computing" && state != "joining";
}

}  // namespace holdfast::cli
