// The stock client's state: client_state.xml, an account file, or one of the small files beside them.
#include "client/formats/boinc_state/client_state.h"

#include "api/base/text.h"
#include "client/formats/boinc_state/side_files.h"
#include "tests/fuzz/target.h"

namespace holdfast::fuzz {
namespace {

constexpr Now now{MonoTime(Seconds(1000)), WallTime(Seconds(1'800'000'000))};

// The database refuses a state whose records do not agree.
void check_records(const State& state) {
    for (const auto& [id, file] : state.files) {
        require(state.projects.contains(file.project), "a file has a project");
        require(check_file_name(file.spec.name).has_value(), "a file stays in its directory", file.spec.name);
    }
    for (const auto& [id, task] : state.tasks) {
        require(state.projects.contains(task.project) && state.versions.contains(task.version), "a task has a version");
        require(task.outcome || task.stage <= Stage::computing, "a task that has ended has an outcome");
        require(task.saved.fraction >= 0 && task.saved.fraction <= 1, "progress is a fraction");
        require_date(task.spec.deadline);
        require_date(task.received);
    }
}

void try_state(const StockFiles& files) {
    const auto stock = read_stock_state(files, now);
    if (!stock) return require_one_line(stock.error().message);
    check_records(stock->state);
    const StockFiles written = write_stock_state(stock->state, stock->extras, now);
    require(is_whole_stock_state(written.state), "the stock client takes what we write", written.state);
    const auto again = read_stock_state({written.state}, now);
    if (!again) require(false, "what we write can be read: " + again.error().message, written.state);
    require(again->state.projects.size() == stock->state.projects.size() &&
                again->state.tasks.size() == stock->state.tasks.size(),
            "going back loses no project and no task", written.state);
}

void try_side_files(std::string_view bytes) {
    if (const auto slot = read_slot_state(bytes)) require(slot->saved.fraction <= 1, "progress is a fraction");
    for (const CreditDay& day : read_statistics_file(bytes)) require_date(day.day);
    for (const Traffic& day : read_traffic_file(bytes)) require(day.day >= 0 && day.up >= 0, "traffic is not negative");
    for (const Feed& feed : read_feeds_file(bytes)) require(feed.interval.count() >= 600, "a feed is not polled fast");
    if (const auto trickle = trickle_named(bytes)) {
        const auto again = trickle_named(trickle_file_name(*trickle));
        require(again && again->task == trickle->task && again->time == trickle->time, "a trickle keeps its name");
    }
}

}  // namespace

void try_input(std::string_view bytes) {
    if (contains(bytes, "<client_state>")) return try_state({std::string(bytes)});
    if (contains(bytes, "<account>")) return try_state({"", {{"account_test.xml", std::string(bytes)}}});
    try_side_files(bytes);
}

}  // namespace holdfast::fuzz
