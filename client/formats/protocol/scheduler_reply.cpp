// Reads a scheduler reply: whether it is whole, and all that it says besides the work.
#include <algorithm>
#include <array>

#include "api/base/text.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/global_prefs.h"
#include "client/formats/protocol/notice_feeds.h"
#include "client/formats/protocol/offered_work.h"
#include "client/formats/protocol/project_blocks.h"
#include "client/formats/protocol/reply_limits.h"
#include "client/formats/protocol/scheduler.h"

namespace holdfast {
namespace {

// A tag costs far more memory than its bytes. A task takes about 50.
constexpr std::ptrdiff_t most_tags = 4'000'000;

// Whether a repair shows that bytes were lost or changed. Stock skips stray text and unknown closing tags, so projects'
// templates may hold them.
bool shows_damage(const xml::Repair& repair) {
    using Kind = xml::Repair::Kind;
    constexpr std::array<std::string_view, 8> records{"app",       "app_version", "workunit",   "result",
                                                      "file_info", "file_ref",    "result_ack", "scheduler_reply"};
    if (repair.kind == Kind::stray_close)
        return std::find(records.begin(), records.end(), repair.subject) != records.end();
    return !repair.harmless() && repair.kind != Kind::stray_text && repair.kind != Kind::bare_bracket;
}

Result<xml::Document> parse_whole(std::string_view bytes) {
    constexpr std::string_view closing = "</scheduler_reply>";
    const std::size_t begin = bytes.find("<scheduler_reply>");
    if (trim(bytes).empty()) return fail("the scheduler's reply is empty");
    if (begin == std::string_view::npos)
        return fail("the answer is not a scheduler's reply: it starts \"{}\"", printable(trim(bytes).substr(0, 60)));
    const std::size_t end = bytes.rfind(closing);
    if (end == std::string_view::npos || end < begin)
        return fail("the scheduler's reply is cut off after {} bytes", bytes.size());
    bytes = bytes.substr(begin, end + closing.size() - begin);
    if (bytes.find('\0') != std::string_view::npos)
        return fail("the scheduler's reply is garbled: it holds a NUL byte");
    if (std::count(bytes.begin(), bytes.end(), '<') > most_tags) {
        return fail("the scheduler's reply has more than {} tags", most_tags);
    }

    // People write these, and the server passes them on unchecked.
    const xml::Options options{.opaque = {"message", "project_preferences", "global_preferences", "gui_urls",
                                          "rss_feeds", "trickle_down", "project_files", "command_line", "cmdline",
                                          "project_name", "user_name", "team_name", "user_friendly_name"}};
    auto document = xml::Document::parse(bytes, options);
    if (!document) return fail("the scheduler's reply is garbled: {}", document.error().message);
    for (const xml::Repair& repair : document->repairs()) {
        if (shows_damage(repair)) {
            return fail("the scheduler's reply is garbled at line {}: {}", repair.line, printable(repair.message));
        }
    }
    if (!document->root().closed()) return fail("the scheduler's reply is cut off");
    return std::move(*document);
}

// _("…") marks text that a manager could translate.
std::string without_translation_marks(std::string_view text) {
    std::string out;
    for (std::size_t begin = 0; (begin = text.find("_(\"")) != std::string_view::npos;) {
        const std::size_t end = text.find("\")", begin + 3);
        if (end == std::string_view::npos) break;
        out.append(text.substr(0, begin)).append(text.substr(begin + 3, end - begin - 3));
        text.remove_prefix(end + 2);
    }
    return out.append(text);
}

// A server has no code for this, only words. They go on with "key", or in early releases with "ID".
bool refuses_key(const ServerMessage& message) {
    return contains(to_lower(message.text), "invalid or missing account ");
}

std::optional<Seconds> delay(xml::Element element) {
    const std::optional<double> seconds = element.real();
    return seconds && *seconds > 0 ? std::optional(bounded_wait(*seconds)) : std::nullopt;
}

std::optional<Account> read_account(xml::Element root, Account account) {
    bool mentioned = false;
    const auto take = [&](std::string_view name, auto& field, const auto& read) {
        if (const xml::Element element = root.child(name)) {
            field = std::optional(read(element)).value_or(field);
            mentioned = true;
        }
    };
    const auto text = [](xml::Element element) { return clipped_text(element); };
    const auto integer = [](xml::Element element) { return element.integer(); };
    const auto real = [](xml::Element element) {
        return element.real() ? std::optional(bounded_amount(*element.real())) : std::nullopt;
    };
    const auto time = [](xml::Element element) { return bounded_date(element.real().value_or(0)); };
    take("userid", account.user_id, integer);
    take("teamid", account.team_id, integer);
    take("user_name", account.user_name, text);
    take("team_name", account.team_name, text);
    take("email_hash", account.email_hash, text);
    take("cross_project_id", account.cross_project_id, text);
    take("external_cpid", account.external_cpid, text);
    take("cpid_time", account.cpid_time, time);
    take("user_total_credit", account.user_credit, real);
    take("user_expavg_credit", account.user_recent_credit, real);
    take("host_total_credit", account.host_credit, real);
    take("host_expavg_credit", account.host_recent_credit, real);
    take("user_create_time", account.user_created, time);
    take("host_create_time", account.host_created, time);
    take("host_venue", account.venue, text);
    // A user who has left a team gets an empty name and no number.
    if (root.child("team_name") && account.team_name.empty()) account.team_id = 0;
    return mentioned ? std::optional(std::move(account)) : std::nullopt;
}

void read_code_sign_key(xml::Element root, std::string_view held, SchedulerReply& reply) {
    const std::string_view key = trim(root.child("code_sign_key").inner());
    if (key.empty() || key == held) return;
    Status trusted = check_public_key(key);
    if (trusted && !held.empty()) {
        trusted = check_signature(md5_hex(key), root.child("code_sign_key_signature").inner(), held);
    }
    if (trusted) {
        reply.code_sign_key = key;
    } else {
        reply.problems.push_back(
            fmt::format("The project's new code-signing key was refused: {}.", trusted.error().message));
    }
}

// All lines but the task's name go to the application, as they do in the stock client.
Trickle read_trickle(xml::Element block) {
    Trickle trickle;
    for (const std::string_view line : split(trim(block.inner()), '\n')) {
        const std::string_view start = trim(line);
        const bool names_task = trickle.task.empty() && start.starts_with("<result_name>");
        const bool gives_time = trickle.time == WallTime() && start.starts_with("<time>");
        if (!names_task && !gives_time) {
            trickle.body.append(line).push_back('\n');
        } else if (const auto parsed = xml::Document::parse(start); parsed && names_task) {
            trickle.task = parsed->root().text();
        } else if (parsed) {
            trickle.time = bounded_date(parsed->root().real().value_or(0));
        }
    }
    return trickle;
}

// The blocks that the first pass kept as text, so that damage in one cannot cost the work in the reply.
void read_side_blocks(xml::Element root, SchedulerReply& reply) {
    if (const xml::Element block = root.child("global_preferences")) {
        auto preferences = read_web_preferences(block.outer());
        if (preferences) {
            reply.web_preferences = std::move(*preferences);
        } else {
            reply.problems.push_back(
                fmt::format("The preferences from the web were left out: {}.", preferences.error().message));
        }
    }
    if (const xml::Element block = root.child("gui_urls")) reply.links = read_links(block);
    if (const xml::Element block = root.child("rss_feeds")) reply.feeds = read_feed_list(block);
    if (const xml::Element block = root.child("project_files")) {
        if (const auto files = xml::Document::parse(block.outer())) reply.project_files = read_refs(files->root());
    }
    for (const xml::Element block : root.children("trickle_down")) reply.trickles.push_back(read_trickle(block));
    reply.trickles_acknowledged = root.flag("message_ack");
    if (const xml::Element block = root.child("trickle_up_urls")) {
        constexpr std::size_t most = 16;
        auto& urls = reply.trickle_urls.emplace();
        for (const xml::Element url : block.children("url")) {
            if (urls.size() < most) urls.push_back(url.text());
        }
    }
}

// Such an application computes only when the client says that it may, which we never do.
void report_sporadic_apps(xml::Element root, SchedulerReply& reply) {
    for (const xml::Element app : root.children("app")) {
        if (!app.flag("sporadic") || reply.problems.size() >= most_server_messages) continue;
        reply.problems.push_back(
            fmt::format("{} is a sporadic application, which Holdfast does not support: its tasks will not compute.",
                        printable(clipped_text(app.child("name")))));
    }
}

std::vector<std::string> task_names(xml::Element root, std::string_view kind) {
    std::vector<std::string> names;
    for (const xml::Element element : root.children(kind)) {
        if (std::string name = element.text("name"); !name.empty()) names.push_back(std::move(name));
    }
    return names;
}

}  // namespace

Result<SchedulerReply> read_scheduler_reply(std::string_view bytes, const SchedulerRequest& request) {
    const auto document = parse_whole(bytes);
    if (!document) return fail(document);
    const xml::Element root = document->root();

    SchedulerReply reply;
    for (const xml::Element message : root.children("message")) {
        if (reply.messages.size() == most_server_messages) break;
        reply.messages.push_back({without_translation_marks(clipped_text(message, longest_server_message)),
                                  message.attribute("priority") == "notice"});
    }
    reply.key_refused = std::ranges::any_of(reply.messages, refuses_key);
    reply.request_delay = delay(root.child("request_delay"));
    reply.project_is_down = root.flag("project_is_down");
    if (reply.project_is_down) return reply;

    if (const xml::Element host_id = root.child("hostid")) {
        const std::int64_t number = host_id.integer().value_or(-1);
        if (number < 0)
            return fail("the scheduler's reply is garbled at line {}: <hostid> is no number", host_id.line());
        if (number > 0) reply.host_id = number;
    }
    reply.ended = root.flag("ended");
    reply.non_cpu_intensive = root.flag("non_cpu_intensive");
    reply.strict_memory_bound = root.flag("strict_memory_bound");
    reply.next_contact_delay = delay(root.child("next_rpc_delay"));
    reply.master_url = clipped_text(root.child("master_url"));
    reply.project_name = clipped_text(root.child("project_name"));
    if (const xml::Element store = root.child("symstore")) reply.symbol_store = clipped_text(store);
    if (const auto size = root.real("desired_disk_usage")) reply.desired_disk_bytes = bounded_amount(*size);
    reply.send_full_workload = root.flag("send_full_workload");
    reply.account = read_account(root, request.project.account);
    if (const xml::Element block = root.child("project_preferences")) {
        auto preferences = read_project_preferences(block, reply.account.value_or(request.project.account).venue);
        if (preferences) {
            reply.preferences = std::move(*preferences);
        } else {
            reply.problems.push_back(
                fmt::format("The project's preferences were left out because {}.", preferences.error().message));
        }
    }
    read_code_sign_key(root, trim(request.project.code_sign_key), reply);
    reply.without_apps = ruled_out(root, "_apps");
    read_offered_work(root, request, reply);
    report_sporadic_apps(root, reply);
    read_side_blocks(root, reply);
    reply.acknowledged = task_names(root, "result_ack");
    reply.abort = task_names(root, "result_abort");
    reply.abort_if_not_started = task_names(root, "result_abort_if_not_started");
    for (const xml::Element file : root.children("delete_file_info")) reply.release_files.push_back(file.text());
    return reply;
}

}  // namespace holdfast
