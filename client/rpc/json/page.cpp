#include "client/rpc/json/page.h"

namespace holdfast::web {
namespace {

// Even if foreign text did become markup, it could run nothing and load nothing. No other site may frame the page.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

constexpr const char* left_out =
    "The web manager was left out of this build of Holdfast.\n"
    "To get it, configure with -DHOLDFAST_WEB=ON and build again.\n"
    "The command line, the JSON API and the stock managers work as usual.\n";

}  // namespace

std::optional<http::Reply> page_reply(const http::Request& request) {
    if (request.method != "GET" || request.path.size() > 1) return std::nullopt;
    if (request.path.empty() && page_assets().empty()) return http::Reply{.status = 501, .body = left_out};
    const std::string_view name = request.path.empty() ? "index.html" : std::string_view(request.path.front());
    for (const Asset& asset : page_assets()) {
        if (asset.name != name) continue;
        const std::string tag = fmt::format("\"{}\"", asset.digest);
        const bool held = request.header("if-none-match") == tag;
        return http::Reply{.status = held ? 304 : 200,
                           .content_type = std::string(asset.content_type),
                           .body = held ? std::string() : std::string(asset.bytes),
                           .headers = {{"ETag", tag},
                                       {"Cache-Control", "no-cache"},
                                       {"Content-Security-Policy", content_policy},
                                       {"Referrer-Policy", "same-origin"}}};
    }
    return std::nullopt;
}

}  // namespace holdfast::web
