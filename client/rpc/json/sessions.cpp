// The routes for logging in and out, and for following events.
#include <limits>

#include "api/base/text.h"
#include "client/rpc/json/auth.h"
#include "client/rpc/json/event_stream.h"
#include "client/rpc/json/handlers.h"

namespace holdfast::web {

Reply log_in(Call& call) {
    Auth& auth = call.around.auth;
    if (call.body["token"].is_text()) return auth.log_in_by_token(call.body["token"].text());
    if (call.body["password"].is_text()) return auth.log_in_by_password(call.request, call.body["password"].text());
    return http::error_reply(http::Problem::bad_request, R"(the request needs "password" or "token", as a string)");
}

Reply log_out(Call& call) {
    Reply reply = call.around.auth.log_out(call.request);
    call.around.event_stream.forget_the_gone();
    return reply;
}

Reply make_login_token(Call& call) {
    const Result<std::string> page = call.around.page_url();
    if (!page) return http::status_reply(fail(page));
    const std::string token = call.around.auth.new_token();
    return http::json_reply(Json::object({{"token", token}, {"url", fmt::format("{}#token={}", *page, token)}}));
}

Reply follow_events(Call& call) {
    std::set<Topic> topics;
    if (call.request.query.contains("topics")) {
        for (const auto word : split(call.parameter("topics"), ','))
            topics.insert(call.choice("topics", word, topic_words));
    } else {
        for (const auto& [topic, word] : topic_words) topics.insert(topic);
    }
    const auto& messages = call.control.messages();
    const std::int64_t latest = messages.empty() ? 0 : messages.back().number;
    const std::int64_t after = std::min(latest, call.count("after", latest, std::numeric_limits<std::int64_t>::max()));
    EventStream& event_stream = call.around.event_stream;
    if (event_stream.is_full())
        call.complain(http::Problem::too_many_requests, "too many are following the events already");
    if (call.failed()) return call.failure();
    const auto is_admitted = call.around.auth.lasting_admission(call.request);
    return {
        .later = [=, &event_stream](const auto& exchange) { event_stream.add(exchange, is_admitted, topics, after); }};
}

}  // namespace holdfast::web
