#include "client/formats/boinc_state/side_files.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/formats/boinc_state/records.h"
#include "client/formats/protocol/notice_feeds.h"

namespace holdfast {
namespace {

using namespace stock;

constexpr std::string_view trickle_prefix = "trickle_up_";

template <class Read>
auto read_root(std::string_view bytes, Read read) -> decltype(read(xml::Element())) {
    const auto document = xml::Document::parse(bytes, {.opaque = {"project_preferences"}});
    if (!document || !document->root().closed()) return {};
    return read(document->root());
}

}  // namespace

std::optional<SlotState> read_slot_state(std::string_view bytes) {
    return read_root(bytes, [](xml::Element root) {
        return std::optional(
            SlotState{root.text("result_name"),
                      {Seconds(amount(root, "checkpoint_cpu_time")), Seconds(amount(root, "checkpoint_elapsed_time")),
                       std::min(amount(root, "fraction_done"), 1.0)}});
    });
}

std::vector<CreditDay> read_statistics_file(std::string_view bytes) {
    return read_root(bytes, [](xml::Element root) {
        std::vector<CreditDay> days;
        for (const xml::Element day : root.children("daily_statistics")) {
            days.push_back({date(day, "day"), amount(day, "user_total_credit"), amount(day, "user_expavg_credit"),
                            amount(day, "host_total_credit"), amount(day, "host_expavg_credit")});
        }
        std::ranges::sort(days, [](const CreditDay& a, const CreditDay& b) { return a.day < b.day; });
        return days;
    });
}

std::vector<Traffic> read_traffic_file(std::string_view bytes) {
    return read_root(bytes, [](xml::Element root) {
        std::vector<Traffic> days;
        for (const xml::Element day : root.children("dx"))
            days.push_back({count(day, "when"), amount(day, "up"), amount(day, "down")});
        std::ranges::sort(days, [](const Traffic& a, const Traffic& b) { return a.day < b.day; });
        return days;
    });
}

std::vector<Feed> read_feeds_file(std::string_view bytes) {
    return read_root(bytes, read_feed_list);
}

std::optional<Trickle> trickle_named(std::string_view file_name) {
    constexpr std::string_view unacknowledged = ".sent";
    if (!file_name.starts_with(trickle_prefix)) return std::nullopt;
    file_name.remove_prefix(trickle_prefix.size());
    if (file_name.ends_with(unacknowledged)) file_name.remove_suffix(unacknowledged.size());
    const std::size_t cut = file_name.rfind('_');
    if (cut == std::string_view::npos || cut == 0) return std::nullopt;
    const auto time = parse_integer(file_name.substr(cut + 1));
    if (!time || *time < 0 || *time > 100'000'000'000) return std::nullopt;
    return Trickle{std::string(file_name.substr(0, cut)), from_unix_seconds(static_cast<double>(*time))};
}

std::string trickle_file_name(const Trickle& trickle) {
    return fmt::format("{}{}_{}", trickle_prefix, trickle.task, static_cast<std::int64_t>(unix_seconds(trickle.time)));
}

Remainder read_remainder_file(std::string_view bytes) {
    return read_root(bytes, [](xml::Element root) {
        Remainder remainder;
        for (const xml::Element record : root.children("record")) remainder[record.text("key")] = record.text("markup");
        return remainder;
    });
}

std::string write_remainder_file(const Remainder& remainder) {
    xml::Writer out;
    out.open("remainder");
    for (const auto& [key, markup] : remainder) {
        out.open("record");
        out.text("key", key);
        out.text("markup", markup);
        out.close();
    }
    return out.take();
}

}  // namespace holdfast
