// What the reader and the writer of the stock client's state share.
#pragma once

#include <initializer_list>

#include "client/formats/boinc_state/client_state.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::stock {

// The stock client keeps credit a day, averaged with a half-life of ten days. We keep the decaying sum of operations.
double operations_per_recent_credit();

// Its numbers for where a task or a file stands. A task that has ended has those of ReportState.
inline constexpr int task_downloading = 1;
inline constexpr int task_downloaded = 2;
inline constexpr int task_uploading = 4;
inline constexpr int file_absent = 0;
inline constexpr int file_present = 1;

int state_number(const Task& task);
int mode_number(RunMode mode);
RunMode mode_numbered(xml::Element number);

// Figures that no decision depends on. The stock client has been known to write "nan" for them, which gives 0.
double amount(xml::Element parent, std::string_view name);
int count(xml::Element parent, std::string_view name);
WallTime date(xml::Element parent, std::string_view name);
Totals read_totals(xml::Element project);

// A number on which work depends. If it is absent, it is 0.
Result<int> exact(xml::Element parent, std::string_view name, int least, int most);

Failure damaged(xml::Element where, std::string_view cause);

using Names = std::initializer_list<std::string_view>;

std::string remainder_key(std::string_view kind, std::string_view project_url = {}, std::string_view name = {});
std::string remainder_key(std::string_view project_url, const VersionKey& version);
void keep_only(Remainder& remainder, const std::string& key, xml::Element record, Names kept);
void keep_others(Remainder& remainder, const std::string& key, xml::Element record, Names understood);
void write_remainder(xml::Writer& out, const Remainder& remainder, const std::string& key);

// Gives it the next id.
template <class Id, class Record>
Record& add_numbered(std::map<Id, Record>& table, Record record) {
    const Id id{std::ssize(table) + 1};
    record.id = id;
    return table.emplace_hint(table.end(), id, std::move(record))->second;
}

// Reads the files, versions and tasks that follow a <project>, up to the next.
Status read_work(xml::Element project_element, ProjectId project, StockState& into, Now now);
void write_work(xml::Writer& out, const State& state, const Project& project, const Remainder& remainder, Now now);

}  // namespace holdfast::stock
