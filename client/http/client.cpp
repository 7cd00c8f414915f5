#include "client/http/client.h"

#include <curl/curl.h>

#include <memory>

#include "client/http/socket.h"

namespace holdfast::http {
namespace {

std::size_t collect(char* bytes, std::size_t /*size*/, std::size_t count, void* text) {
    static_cast<std::string*>(text)->append(bytes, count);
    return count;
}

Failure failure_of(CURL* curl, CURLcode code, const Call& call) {
    const std::string& peer = call.socket.empty() ? call.url : call.socket.native();
    long system_code = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &system_code);
    if (code == CURLE_OPERATION_TIMEDOUT) system_code = ETIMEDOUT;
    if (system_code != 0) return fail_system(static_cast<int>(system_code), "no answer from " + peer);
    return Failure(Error{fmt::format("no answer from {}: {}", peer, curl_easy_strerror(code)), EIO});
}

}  // namespace

Result<Answer> perform(const Call& call) {
    const auto socket = short_name(call.socket);
    if (!socket) return fail(socket);
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                               curl_slist_free_all);
    const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
    if (!owner || !headers) return fail_system(ENOMEM, "cannot start libcurl");
    for (const std::string& header : call.headers) curl_slist_append(headers.get(), header.c_str());

    Answer answer;
    CURL* const curl = owner.get();
    curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(call.limit.count() * 1000));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &answer.body);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &answer.headers);
    if (!call.socket.empty()) curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket->name.c_str());
    if (call.method != "GET") {
        curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call.method.c_str());
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call.body.c_str());
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
    }
    if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) return failure_of(curl, code, call);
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
    const auto answer = perform({.method = std::string(method),
                                 .url = fmt::format("http://localhost{}{}", prefix, path),
                                 .socket = socket,
                                 .headers = {"Authorization: Bearer " + token, "Content-Type: application/json"},
                                 .body = body.is_null() ? "" : body.dump(),
                                 .limit = limit});
    if (!answer) return fail(answer);
    auto json = Json::parse(answer->body);
    if (!json) return fail("{} answered with HTTP status {} and no JSON", socket.native(), answer->status);
    if (answer->status != 200) return fail("{}", (*json)["error"]["message"].text());
    return json;
}

}  // namespace holdfast::http
