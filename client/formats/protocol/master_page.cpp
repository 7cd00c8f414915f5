// Searches the page as plain text, because projects put the addresses in comments too.
#include "client/formats/protocol/master_page.h"

#include <algorithm>

#include "api/base/text.h"
#include "xml/reader.h"

namespace holdfast {
namespace {

constexpr std::size_t max_schedulers = 32;
constexpr std::size_t max_tag_bytes = 2048;
constexpr std::size_t max_candidates = 1000;  // each is parsed by itself, and they can overlap

// The front of the text, up to and including `end`; empty if that is not near.
std::string_view through(std::string_view text, std::string_view end) {
    const std::size_t at = text.substr(0, max_tag_bytes).find(end);
    return at == std::string_view::npos ? "" : text.substr(0, at + end.size());
}

// The element at the front, if it could name a scheduler.
std::string_view candidate_at(std::string_view text) {
    if (text.starts_with("<scheduler>")) return through(text, "</scheduler>");
    if (!text.starts_with("<link")) return {};
    const std::string_view tag = text.substr(0, std::min(text.find_first_of("<>", 1), max_tag_bytes) + 1);
    return contains(tag, "boinc_scheduler") ? tag : "";
}

std::string address_in(std::string_view candidate) {
    const auto document = xml::Document::parse(candidate);
    const xml::Element element = document ? document->root() : xml::Element();
    if (element.name() == "scheduler") return element.text();
    return element.attribute("rel") == "boinc_scheduler" ? std::string(trim(element.attribute("href"))) : "";
}

}  // namespace

Result<std::vector<std::string>> read_master_page(std::string_view html) {
    std::vector<std::string> urls;
    std::size_t candidates = 0;
    for (std::size_t at = html.find('<'); at != std::string_view::npos; at = html.find('<', at + 1)) {
        const std::string_view rest = html.substr(at);
        const std::string_view candidate = candidate_at(rest);
        if (candidate.empty() && !rest.starts_with("<scheduler>")) continue;
        std::string url = address_in(candidate);
        if (!url.empty() && std::find(urls.begin(), urls.end(), url) == urls.end()) urls.push_back(std::move(url));
        if (++candidates == max_candidates || urls.size() == max_schedulers) break;
    }
    if (urls.empty()) return fail("the page names no scheduler, so it may not be a BOINC project's address");
    return urls;
}

}  // namespace holdfast
