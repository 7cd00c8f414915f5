#include "client/formats/protocol/notice_feeds.h"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "api/base/text.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/web_rpc_reply.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_feeds = 8;
constexpr std::size_t most_items = 50;
constexpr std::size_t longest_text = 16384;

// "Fri, 25 Dec 2026 11:55:51 GMT", or with "+0100". The epoch if it is anything else.
WallTime read_date(std::string_view text) {
    if (const std::size_t comma = text.find(','); comma != std::string_view::npos) text = trim(text.substr(comma + 1));
    std::istringstream in{std::string(text)};
    std::tm at{};
    if (!(in >> std::get_time(&at, "%d %b %Y %H:%M"))) return {};
    if (in.peek() == ':') in >> std::get_time(&at, ":%S");
    int zone = 0;  // as hhmm; a name gives 0
    in >> zone;
    const std::chrono::sys_days day = std::chrono::year(at.tm_year + 1900) / (at.tm_mon + 1) / at.tm_mday;
    return day + 1h * (at.tm_hour - zone / 100) + 1min * (at.tm_min - zone % 100) + 1s * at.tm_sec;
}

// The tag without its brackets.
std::string link_in(std::string_view tag) {
    const std::size_t at = to_lower(tag).find("href=");
    if (at == std::string_view::npos) return {};
    tag.remove_prefix(at + 5);
    if (tag.starts_with('"') || tag.starts_with('\'')) tag.remove_prefix(1);
    return web_address(tag.substr(0, tag.find_first_of("\"' ")));
}

// Left to the XML reader, once the tags are out.
std::string without_references(std::string text) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 3> html_only{
        {{"&nbsp;", " "}, {"<", "&lt;"}, {"\n", "&#10;"}}};
    for (const auto& [from, to] : html_only) {
        for (std::size_t at = 0; (at = text.find(from, at)) != std::string_view::npos; at += to.size())
            text.replace(at, from.size(), to);
    }
    const auto document = xml::Document::parse("<t>" + text + "</t>", {.byte_references = false});
    return document ? document->root().text() : std::string();
}

}  // namespace

std::string html_to_text(std::string_view html) {
    constexpr std::array<std::string_view, 9> breaks{"br", "p", "/p", "li", "/ul", "/ol", "/div", "/tr", "hr"};
    std::string text;
    std::string link;
    bool hidden = false;
    while (!html.empty() && text.size() < longest_text) {
        const char next = html.size() > 1 ? to_lower(html.substr(1, 1)).front() : ' ';
        const bool opens = html.front() == '<' && ((next >= 'a' && next <= 'z') || next == '/' || next == '!');
        if (!opens) {
            const bool space = static_cast<unsigned char>(html.front()) <= ' ';
            const bool needless = space && (text.ends_with(' ') || text.ends_with('\n'));
            if (!hidden && !needless) text += space ? ' ' : html.front();
            html.remove_prefix(1);
            continue;
        }
        const std::size_t end = std::min(html.find('>'), html.size() - 1);
        const std::string_view tag = html.substr(1, end - 1);
        const std::string name = to_lower(tag.substr(0, tag.find_first_of(" \t\r\n/", 1)));
        html.remove_prefix(end + 1);
        if (name.ends_with("script") || name.ends_with("style")) hidden = name.front() != '/';
        if (std::count(breaks.begin(), breaks.end(), name) > 0 && !text.ends_with("\n\n")) text += '\n';
        if (name == "/a" && !link.empty() && !text.ends_with(link)) text += fmt::format(" ({})", link);
        if (name == "a" || name == "/a") link = link_in(tag);
    }
    return valid_utf8(without_references(std::move(text)));
}

std::vector<Feed> read_feed_list(xml::Element rss_feeds) {
    std::vector<Feed> feeds;
    const auto document = xml::Document::parse(rss_feeds.outer());
    if (!document) return feeds;
    for (const xml::Element feed : document->root().children("rss_feed")) {
        const Seconds interval = std::clamp<Seconds>(Seconds(feed.real("poll_interval").value_or(86400)), 10min, 720h);
        std::string url = web_address(feed.text("url"));
        if (!url.empty() && feeds.size() < most_feeds) feeds.push_back({std::move(url), interval});
    }
    return feeds;
}

Result<std::vector<Notice>> read_feed(std::string_view bytes) {
    const auto document = xml::Document::parse(bytes, {.opaque = {"description", "title"}, .byte_references = false});
    if (!document) return fail("it is garbled: {}", document.error().message);
    const xml::Element root = document->top().child("rss");
    if (!root || !root.closed()) return fail("the answer is not a whole RSS feed");
    std::vector<Notice> notices;
    for (const xml::Element item : root.child("channel").children("item")) {
        if (notices.size() == most_items) break;
        const std::string guid = item.text("guid");
        notices.push_back({.from = Notice::From::feed,
                           .title = html_to_text(item.text("title")),
                           .text = html_to_text(item.text("description")),
                           .link = web_address(item.text("link")),
                           .published = read_date(item.text("pubDate")),
                           .is_private = item.flag("is_private"),
                           .guid = md5_hex(guid.empty() ? item.inner() : guid)});
    }
    return notices;
}

}  // namespace holdfast
