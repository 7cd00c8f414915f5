#include "client/formats/protocol/web_rpc_reply.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/formats/protocol/reply_limits.h"

namespace holdfast {
namespace {

std::string default_message(int code) {
    switch (code) {
        case refusal_code::not_found: return "there is no such account";
        case -137: return "there is already an account with that address";
        case refusal_code::project_down: return "the project is down for maintenance";
        case -188: return "that name cannot be used";
        case -205: return "that is not an e-mail address";
        case refusal_code::bad_password: return "the password is wrong";
        case -208: return "the project takes no new accounts";
        case refusal_code::consent_needed: return "the terms of use must be accepted first";
        default: return fmt::format("the site answered with error {}", code);
    }
}

std::optional<Refusal> refusal_in(xml::Element parent) {
    if (const xml::Element block = parent.child("error"); block.first_child()) parent = block;
    const int code = static_cast<int>(std::clamp<std::int64_t>(parent.integer("error_num").value_or(0), -9999, 9999));
    std::string message = clipped_text(parent.child("error_msg"), longest_server_message);
    if (message.empty()) message = clipped_text(parent.child("error"), longest_server_message);
    if (code == 0 && message.empty()) return std::nullopt;
    // A front end would poll for ever on the code that means "not yet".
    const bool usable = code != 0 && code != refusal_code::in_progress;
    return Refusal{usable ? code : refusal_code::other, message.empty() ? default_message(code) : message};
}

}  // namespace

// A stopped site answers with a page of HTML, and PHP may put warnings before the XML.
OrRefusal<xml::Document> read_answer(std::string_view bytes, std::string_view root, const xml::Options& options) {
    const std::string opening = fmt::format("<{}>", root);
    const std::size_t begin = std::min(bytes.find(opening), bytes.find("<error>"));
    if (begin == std::string_view::npos) {
        return refuse(refusal_code::unreadable,
                      "the site did not answer as a BOINC project does. It may be down, or the address may be wrong");
    }
    auto document = xml::Document::parse(bytes.substr(begin), options);
    if (!document) return refuse(refusal_code::unreadable, "the answer is garbled: " + document.error().message);
    const xml::Element top = document->root();
    if (auto refusal = refusal_in(top)) return tl::unexpected(std::move(*refusal));
    if (top.name() != root) return refuse(refusal_code::other, top.text().empty() ? default_message(-1) : top.text());
    if (!top.closed()) return refuse(refusal_code::unreadable, "the answer is cut off");
    return std::move(*document);
}

std::string web_address(std::string_view text) {
    text = trim(text);
    const std::string start = to_lower(text.substr(0, 8));
    const auto is_unsafe = [](unsigned char c) { return c <= ' ' || c == '"' || c == '\'' || c == '<' || c == '>'; };
    const bool valid = (start.starts_with("http://") || start == "https://") && text.size() <= 2000 &&
                       std::ranges::none_of(text, is_unsafe);
    return valid ? std::string(text) : std::string();
}

}  // namespace holdfast
