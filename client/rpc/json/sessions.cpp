// The routes for logging in and out, and for following events.
#include <limits>

#include "api/base/text.h"
#include "client/rpc/json/auth.h"
#include "client/rpc/json/event_stream.h"
#include "client/rpc/json/handlers.h"

namespace holdfast::web {

Reply log_in(Call& call) {
    Auth& auth = call.backend.auth;
    if (call.body["token"].is_text()) return auth.log_in_by_token(call.body["token"].text());
    if (call.body["password"].is_text()) return auth.log_in_by_password(call.request, call.body["password"].text());
    return http::error_reply(http::Problem::bad_request, R"(the request needs "password" or "token", as a string)");
}

Reply log_out(Call& call) {
    Reply reply = call.backend.auth.log_out(call.request);
    call.backend.event_stream.drop_closed();
    return reply;
}

Reply make_login_token(Call& call) {
    const Result<std::string> page = call.backend.page_url();
    if (!page) return http::status_reply(fail(page));
    const std::string token = call.backend.auth.new_token();
    return http::json_reply(Json::object({{"token", token}, {"url", fmt::format("{}#token={}", *page, token)}}));
}

Reply follow_events(Call& call) {
    std::set<Topic> topics;
    if (call.request.query.contains("topics")) {
        for (const auto word : split(call.parameter("topics"), ','))
            topics.insert(call.choice("topics", word, topic_names));
    } else {
        for (const auto& [topic, word] : topic_names) topics.insert(topic);
    }
    const auto& messages = call.control.messages();
    const std::int64_t latest = messages.empty() ? 0 : messages.back().number;
    const std::int64_t after = std::min(latest, call.count("after", latest, std::numeric_limits<std::int64_t>::max()));
    EventStream& event_stream = call.backend.event_stream;
    if (event_stream.is_full())
        call.reject(http::Problem::too_many_requests, "too many are following the events already");
    if (call.failed()) return call.failure();
    const auto is_authorised = call.backend.auth.still_authorised(call.request);
    return {.later = [=, &event_stream](const auto& exchange) {
        event_stream.add(exchange, is_authorised, topics, after);
    }};
}

}  // namespace holdfast::web
