#include "client/io/http/client.h"

#include <curl/curl.h>

#include <memory>

#include "api/os/socket.h"

namespace holdfast::http {
namespace {

std::size_t collect(char* bytes, std::size_t /*size*/, std::size_t count, void* text) {
    static_cast<std::string*>(text)->append(bytes, count);
    return count;
}

struct Receiver {
    CURL* curl;
    const Call& call;
    std::string& body;
    bool stopped = false;
};

std::size_t receive(char* bytes, std::size_t size, std::size_t count, void* self) {
    Receiver& receiver = *static_cast<Receiver*>(self);
    long status = 0;
    curl_easy_getinfo(receiver.curl, CURLINFO_RESPONSE_CODE, &status);
    if (!receiver.call.take || status != 200) return collect(bytes, size, count, &receiver.body);
    receiver.stopped = !receiver.call.take({bytes, count});
    return receiver.stopped ? 0 : count;
}

Call call_to(const JsonPeer& peer, std::string_view path) {
    return {.url = fmt::format("{}{}{}", peer.origin, peer.prefix, path),
            .socket = peer.socket,
            .headers = {"Authorization: Bearer " + peer.token, "Content-Type: application/json"},
            .limit = peer.limit};
}

Result<Json> json_of(const JsonPeer& peer, const Result<Answer>& answer) {
    if (!answer) return fail(answer);
    auto json = Json::parse(answer->body);
    if (!json) {
        return fail("{} answered with HTTP status {} and no JSON",
                    peer.socket.empty() ? peer.origin : to_utf8(peer.socket), answer->status);
    }
    if (answer->status != 200) return fail("{}", (*json)["error"]["message"].text());
    return json;
}

Failure failure_of(CURL* curl, CURLcode code, const Call& call) {
    const std::string& peer = call.socket.empty() ? call.url : to_utf8(call.socket);
    long number = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
    const std::error_code cause = code == CURLE_OPERATION_TIMEDOUT
                                      ? std::make_error_code(std::errc::timed_out)
                                      : std::error_code(static_cast<int>(number), std::system_category());
    if (cause) return fail_system(cause, "no answer from " + peer);
    return Failure(Error{fmt::format("no answer from {}: {}", peer, curl_easy_strerror(code)), ErrorKind::io});
}

}  // namespace

Result<Answer> perform(const Call& call) {
    const auto socket = short_socket_name(call.socket);
    if (!socket) return fail(socket);
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                               curl_slist_free_all);
    const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
    if (!owner || !headers) return fail(ErrorKind::out_of_memory, "cannot start libcurl");
    for (const std::string& header : call.headers) curl_slist_append(headers.get(), header.c_str());

    Answer answer;
    CURL* const curl = owner.get();
    Receiver receiver{curl, call, answer.body};
    curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(call.limit.count() * 1000));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &answer.headers);
    if (!call.socket.empty()) curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket->name.c_str());
    if (call.method != "GET") {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body.c_str());
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
    }
    if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK && !receiver.stopped)
        return failure_of(curl, code, call);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    answer.status = static_cast<int>(status);
    return answer;
}

std::string url_escaped(std::string_view text) {
    const std::string whole(text);
    const std::unique_ptr<char, void (*)(void*)> escaped(
        curl_easy_escape(nullptr, whole.c_str(), static_cast<int>(whole.size())), curl_free);
    if (!escaped) throw std::bad_alloc();
    return escaped.get();
}

Result<Json> JsonPeer::call(std::string_view method, std::string_view path, const Json& body) const {
    Call request = call_to(*this, path);
    request.method = method;
    request.body = body.is_null() ? "" : body.dump();
    return json_of(*this, perform(request));
}

Status JsonPeer::follow(std::string_view path, const std::function<bool(std::string_view, const Json&)>& take) const {
    std::string unread;
    std::string name;
    bool wanted = true;
    Call request = call_to(*this, path);
    request.limit = {};
    request.take = [&](std::string_view piece) {
        unread += piece;
        for (std::size_t end = unread.find('\n'); wanted && end != std::string::npos; end = unread.find('\n')) {
            const std::string_view line = std::string_view(unread).substr(0, end);
            if (line.starts_with("event: ")) name = line.substr(7);
            if (line.starts_with("data: ")) wanted = take(name, Json::parse(line.substr(6)).value_or(Json()));
            unread.erase(0, end + 1);
        }
        return wanted;
    };
    const Result<Answer> answer = perform(request);
    if (!wanted) return {};
    if (answer && answer->status != 200) return fail(json_of(*this, answer));
    return answer || !name.empty() ? Failure(Error{"the client has gone", ErrorKind::disconnected}) : fail(answer);
}

}  // namespace holdfast::http
