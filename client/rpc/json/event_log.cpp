#include "client/rpc/json/event_log.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/rpc/json/history_records.h"

namespace holdfast {
namespace {

constexpr std::size_t largest_file_bytes = std::size_t{512} << 10;
constexpr std::size_t longest_text_bytes = 8192;
constexpr std::size_t most_read = 1000;

Path older(const Path& path) {
    return to_utf8(path) + ".old";
}

}  // namespace

void EventLog::append(const Message& message) {
    Message clipped = message;
    clipped.text = message.text.substr(0, longest_text_bytes);
    std::string line = web::to_json(clipped).dump() + '\n';
    if (bytes_ > largest_file_bytes) {
        (void)rename_path(path_, older(path_));
        file_.reset();
    }
    if (!file_) {
        file_ = open_file(path_, Open::write | Open::create | Open::append, 0640).value_or(Fd());
        bytes_ = size_of(path_);
        if (bytes_ > 0) line.insert(0, "\n");  // the last line may have been cut off
    }
    bytes_ += line.size();
    if (!write_all(file_, line)) file_.reset();
}

Result<std::vector<Message>> read_event_log(const Path& directory) {
    std::vector<Message> messages;
    for (const Path& path : {directory / event_log_name, older(directory / event_log_name)}) {
        if (messages.size() == most_read) break;
        const Result<std::string> text = read_file(path, 16 * largest_file_bytes);
        if (!text && text.error().kind == ErrorKind::not_found) continue;
        if (!text) return fail(text);
        const auto lines = split(*text, '\n');
        for (auto line = lines.rbegin(); line != lines.rend() && messages.size() < most_read; ++line) {
            const auto record = http::Json::parse(*line);
            if (!record || !record->is_object()) continue;
            const std::int64_t number = -std::ssize(messages);
            messages.emplace_back(web::message_from(*record)).number = number;
        }
    }
    std::ranges::reverse(messages);
    return messages;
}

}  // namespace holdfast
