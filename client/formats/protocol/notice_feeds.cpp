#include "client/formats/protocol/notice_feeds.h"

#include <algorithm>
#include <array>

#include "api/base/text.h"
#include "client/formats/protocol/crypto.h"
#include "client/formats/protocol/web_rpc_reply.h"
#include "xml/encoding.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_feeds = 8;
constexpr std::size_t most_items = 50;
constexpr std::size_t longest_text = 16384;

// "Fri, 25 Dec 2026 11:55:51 GMT", or with "+0100". The epoch if it is anything else.
WallTime read_date(std::string_view text) {
    if (const std::size_t comma = text.find(','); comma != std::string_view::npos) text = trim(text.substr(comma + 1));
    const auto words = split(text, ' ');
    if (words.size() < 4 || words[1].size() != 3) return {};
    const std::size_t month = std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec").find(words[1]);
    const auto number = [](std::string_view word) {
        return static_cast<int>(std::clamp<std::int64_t>(parse_integer(word).value_or(0), 0, 9999));
    };
    const std::chrono::year_month_day date =
        std::chrono::year(number(words[2])) / static_cast<int>(month / 3 + 1) / number(words[0]);
    if (month == std::string_view::npos || !date.ok()) return {};
    WallTime time = std::chrono::sys_days(date);
    Seconds unit = 1h;
    for (const std::string_view part : split(words[3], ':')) time += std::exchange(unit, unit / 60) * number(part);
    if (words.size() > 4 && words[4].size() == 5) {
        const Seconds zone = 1h * number(words[4].substr(1, 2)) + 1min * number(words[4].substr(3));
        time += words[4][0] == '-' ? zone : -zone;
    }
    return time;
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
    const auto document = xml::Document::parse("<t>" + text + "</t>");
    return document ? document->root().text() : std::string();
}

// To BOINC, &#233; is one byte of UTF-8, and to HTML it is a letter.
std::string mend_latin1(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        const std::size_t length = xml::utf8_length(text);
        if (length == 0) xml::append_utf8(out, static_cast<unsigned char>(text.front()));
        out += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return out;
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
    return mend_latin1(without_references(std::move(text)));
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
    const auto document = xml::Document::parse(bytes, {.opaque = {"description", "title"}});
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
