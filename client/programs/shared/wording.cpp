#include "client/programs/shared/wording.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "client/programs/shared/exit_status.h"

namespace holdfast::cli {
namespace {

using http::Json;

double seconds_in(std::string_view unit) {
    if (unit == "s") return 1;
    if (unit == "m" || unit == "min") return 60;
    if (unit == "h") return 3600;
    return unit == "d" ? 86400 : 0;
}

}  // namespace

Result<Seconds> parse_duration(std::string_view text) {
    constexpr std::string_view digits = "0123456789.";
    double total = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view number = rest.substr(0, rest.find_first_not_of(digits));
        rest.remove_prefix(number.size());
        const std::string_view unit = rest.substr(0, rest.find_first_of(digits));
        rest.remove_prefix(unit.size());
        const auto count = parse_real(number);
        total = count && seconds_in(trim(unit)) > 0 ? total + *count * seconds_in(trim(unit)) : NAN;
    }
    if (total > 366.0 * 86400) return fail_with(Exit::usage, "{} is longer than a year; leave the time out", text);
    if (total > 0) return Seconds(total);
    return fail_with(Exit::usage, "\"{}\" is not a duration; write it like 90s, 15m, 2h, 1h30m or 3d", text);
}

std::string percent(double fraction) {
    return fmt::format("{:3.0f}%", std::floor(std::clamp(fraction, 0.0, 1.0) * 100 + 1e-9));
}

std::string gibibytes(double bytes) {
    return fmt::format("{:.1f} GiB", bytes / (1 << 30));
}

std::string local_time(const Json& time) {
    if (time.is_null()) return "-";
    const std::tm local = local_calendar(from_unix_seconds(time.number()));
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), "%F %T", &local);
    return text.data();
}

std::string task_state(const Json& task) {
    std::string state = task["reason"].is_null() ? task["activity"].text() : task["reason"]["text"].text();
    const Json outcome = task["outcome"];
    if (outcome.is_null() || outcome["succeeded"].flag()) return state;
    const std::string message = outcome["message"].text();
    return fmt::format("failed with status {}{}{}; {}", outcome["exit_status"].integer(), message.empty() ? "" : ": ",
                       message, state);
}

std::string short_name(const Json& device) {
    return fmt::format("{} {}", device["resource"].text(), device["number"].integer());
}

std::string incident_line(const Json& incident) {
    std::string line = local_time(incident["time"]);
    for (const char* subject : {"device_label", "task_name"}) {
        if (!incident[subject].is_null()) line += fmt::format(" [{}]", incident[subject].text());
    }
    line += ' ' + incident["event"].text();
    if (!incident["action"].is_null()) line += "; " + incident["action"].text();
    const Seconds lost(incident["work_lost_seconds"].number());
    return lost > Seconds(0) ? fmt::format("{} ({} of work lost)", line, describe(lost)) : line;
}

std::string task_place(const Json& task, const Json& devices) {
    std::vector<std::string> names;
    for (const Json& id : task["device_ids"].items()) {
        for (const Json& device : devices.items()) {
            if (device["id"].text() == id.text()) names.push_back(short_name(device));
        }
    }
    return names.empty() ? task["usage"]["resource"].text() : join(names, ", ");
}

std::vector<std::string> reason_lines(std::string_view subject, const http::Json& reason) {
    const std::string text = reason["text"].text();
    std::vector<std::string> lines{
        text.starts_with(fmt::format("{} ", subject)) ? text : fmt::format("{}: {}", subject, text)};
    if (!reason["remedy"].is_null()) lines.push_back("    " + reason["remedy"].text());
    return lines;
}

std::vector<std::string> fault_lines(const http::Json& cards) {
    std::vector<std::string> lines;
    for (const http::Json& card : cards["unusable_cards"].items()) {
        lines.push_back(fmt::format("{} at {} cannot be used: {}", card["name"].text(), card["pci_address"].text(),
                                    card["failed_step"].text()));
    }
    for (const http::Json& fault : cards["driver_faults"].items()) lines.push_back("Driver fault: " + fault.text());
    return lines;
}

}  // namespace holdfast::cli
