#include "client/formats/protocol/reply_limits.h"

#include <algorithm>

namespace holdfast {

WallTime bounded_date(double unix_time) {
    constexpr double end_of_9999 = 253'402'300'799;
    return from_unix_seconds(std::clamp(unix_time, 0.0, end_of_9999));
}

Seconds bounded_wait(double seconds) {
    return std::clamp<Seconds>(Seconds(seconds), Seconds(), std::chrono::years(100));
}

double bounded_amount(double amount) {
    return std::clamp(amount, -1e30, 1e30);
}

std::string clipped_text(xml::Element element, std::size_t most_bytes) {
    std::string text = element.text();
    if (text.size() <= most_bytes) return text;
    while (most_bytes > 0 && (text[most_bytes] & 0xC0) == 0x80) --most_bytes;
    return text.substr(0, most_bytes);
}

void add_problem(std::vector<std::string>& problems, std::string sentence) {
    if (problems.size() < most_server_messages) {
        problems.push_back(std::move(sentence));
    } else if (problems.size() == most_server_messages) {
        problems.emplace_back("More of the reply was left out.");
    }
}

}  // namespace holdfast
