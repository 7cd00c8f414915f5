#include "client/task/protocol.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>

#include "api/base/text.h"
#include "api/channel/slot_files.h"

namespace holdfast {
namespace {

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
    const std::size_t at = text.find(separator);
    return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

template <class Number>
bool read_number(std::string_view text, Number& number) {
    const std::optional<std::int64_t> value = parse_integer(text);
    if (!value || !std::in_range<Number>(*value)) return false;
    number = static_cast<Number>(*value);
    return true;
}

bool read_seconds(std::string_view text, Seconds& time) {
    const std::optional<double> value = parse_real(text);
    time = Seconds(value.value_or(0));
    return value.has_value();
}

// These follow --sandbox.
bool apply_to_sandbox(Sandbox& sandbox, std::string_view name, const Path& path) {
    if (name == "--read") {
        sandbox.readable.push_back(path);
    } else if (name == "--write") {
        sandbox.writable.push_back(path);
    } else if (name == "--hide") {
        sandbox.hidden.push_back(path);
    } else if (name == "--home") {
        sandbox.home = path;
    } else if (name == "--temporary") {
        sandbox.temporary = path;
    } else {
        return false;
    }
    return true;
}

void add_sandbox(std::vector<std::string>& words, const Sandbox& sandbox) {
    words.insert(words.end(),
                 {"--sandbox", "--home=" + sandbox.home.native(), "--temporary=" + sandbox.temporary.native()});
    for (const Path& path : sandbox.readable) words.push_back("--read=" + path.native());
    for (const Path& path : sandbox.writable) words.push_back("--write=" + path.native());
    for (const Path& path : sandbox.hidden) words.push_back("--hide=" + path.native());
}

bool apply_option(SupervisorPlan& plan, std::string_view option) {
    const auto [name, value] = cut(option, '=');
    if (name == "--link") return read_number(value, plan.link);
    if (name == "--slot") return read_number(value, plan.slot);
    if (name == "--patience") return read_seconds(value, plan.patience);
    if (name == "--grace") return read_seconds(value, plan.grace);
    if (name == "--nice") return read_number(value, plan.nice.emplace());
    if (name == "--claim") {
        const auto [share, path] = cut(value, ':');
        ShareToLock& claim = plan.claims.emplace_back(ShareToLock{.lock_file = path});
        return read_number(share, claim.share) && claim.share > 0 && claim.share <= whole_card;
    }
    if (name == "--idle") {
        plan.idle_policy = true;
    } else if (name == "--set") {
        const auto [variable, text] = cut(value, '=');
        plan.environment[std::string(variable)] = text;
    } else if (name == "--unset") {
        plan.environment[std::string(value)] = std::nullopt;
    } else if (name == "--output") {
        plan.outputs.emplace_back(value);
    } else if (name == "--sandbox") {
        plan.sandbox.emplace();
    } else {
        return plan.sandbox && apply_to_sandbox(*plan.sandbox, name, value);
    }
    return true;
}

}  // namespace

std::vector<std::string> to_arguments(const SupervisorPlan& plan) {
    std::vector<std::string> words{fmt::format("--link={}", plan.link),
                                   fmt::format("--patience={}", plan.patience.count()),
                                   fmt::format("--grace={}", plan.grace.count())};
    if (plan.slot >= 0) words.push_back(fmt::format("--slot={}", plan.slot));
    if (plan.nice) words.push_back(fmt::format("--nice={}", *plan.nice));
    if (plan.idle_policy) words.emplace_back("--idle");
    for (const ShareToLock& claim : plan.claims) {
        words.push_back(fmt::format("--claim={}:{}", claim.share, claim.lock_file.native()));
    }
    for (const auto& [name, value] : plan.environment) {
        words.push_back(value ? fmt::format("--set={}={}", name, *value) : "--unset=" + name);
    }
    for (const Path& output : plan.outputs) words.push_back("--output=" + output.native());
    if (plan.sandbox) add_sandbox(words, *plan.sandbox);
    words.emplace_back("--");
    words.insert(words.end(), plan.command.begin(), plan.command.end());
    return words;
}

Result<SupervisorPlan> plan_from_arguments(const std::vector<std::string>& arguments) {
    SupervisorPlan plan;
    const auto divider = std::find(arguments.begin(), arguments.end(), "--");
    for (auto option = arguments.begin(); option != divider; ++option) {
        if (!apply_option(plan, *option)) return fail("cannot understand {}", printable(*option));
    }
    if (divider != arguments.end()) plan.command.assign(divider + 1, arguments.end());
    if (plan.link < 0 || plan.command.empty()) return fail("it needs a link to its starter and a command");
    return plan;
}

void send_message(const Fd& link, const LinkMessage& message) {
    const std::string packet = fmt::format("{}{} {}", static_cast<char>(message.kind), message.number, message.text);
    send(link.get(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<LinkMessage> receive_message(const Fd& link) {
    char packet[4096];
    ssize_t count = recv(link.get(), packet, sizeof packet, MSG_DONTWAIT);
    // A peer that left commands unread resets the socket once, ahead of the reports that it had sent.
    if (count < 0 && errno == ECONNRESET) count = recv(link.get(), packet, sizeof packet, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count <= 0) return LinkMessage{.kind = LinkMessage::Kind::closed};
    const auto [number, text] = cut(std::string_view(packet + 1, count - 1), ' ');
    LinkMessage message{.kind = static_cast<LinkMessage::Kind>(packet[0]), .text = std::string(text)};
    read_number(number, message.number);
    return message;
}

Status write_end_record(const Path& slot, const EndRecord& record) {
    return write_file(slot / EndRecord::file_name,
                      fmt::format("{} {:d} {}\n", record.wait_status, record.starter_gone, record.stderr_offset));
}

std::optional<EndRecord> read_end_record(const Path& slot) {
    const Result<Fd> file = open_regular(slot / EndRecord::file_name, O_RDONLY);
    if (!file) return std::nullopt;
    const std::string text = read_part(*file, 0, 100);
    const std::vector<std::string_view> fields = split(text, ' ');
    EndRecord record;
    if (!text.ends_with('\n') || fields.size() != 3 || !read_number(fields[0], record.wait_status) ||
        !read_number(fields[2], record.stderr_offset) || record.stderr_offset < 0) {
        return std::nullopt;
    }
    record.starter_gone = fields[1] == "1";
    return record;
}

}  // namespace holdfast
