// Searches the page as plain text, because projects put the addresses in comments too.
#include "client/wire/master_page.h"

#include <algorithm>

#include "api/base/text.h"
#include "xml/reader.h"

namespace holdfast {
namespace {

constexpr std::size_t max_schedulers = 32;
constexpr std::size_t max_tag_bytes = 2048;

// The front of the text, up to and including `end`; empty if that is not near.
std::string_view through(std::string_view text, std::string_view end) {
    const std::size_t at = text.substr(0, max_tag_bytes).find(end);
    return at == std::string_view::npos ? "" : text.substr(0, at + end.size());
}

std::string address_at(std::string_view text) {
    if (text.starts_with("<scheduler>")) {
        const auto element = xml::Document::parse(through(text, "</scheduler>"));
        return element ? element->root().text() : "";
    }
    if (!text.starts_with("<link") || !contains(through(text, ">"), "boinc_scheduler")) return "";
    const auto link = xml::Document::parse(through(text, ">"));
    if (!link || link->root().attribute("rel") != "boinc_scheduler") return "";
    return std::string(trim(link->root().attribute("href")));
}

}  // namespace

Result<std::vector<std::string>> read_master_page(std::string_view html) {
    std::vector<std::string> urls;
    for (std::size_t at = 0; (at = html.find('<', at)) != std::string_view::npos && urls.size() < max_schedulers;
         ++at) {
        std::string url = address_at(html.substr(at));
        if (!url.empty() && std::find(urls.begin(), urls.end(), url) == urls.end()) urls.push_back(std::move(url));
    }
    if (urls.empty()) return fail("the page names no scheduler, so it may not be a BOINC project's address");
    return urls;
}

}  // namespace holdfast
