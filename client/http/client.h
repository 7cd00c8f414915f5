// HTTP requests that wait for their answer, for short-lived programs and worker threads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/base/files.h"
#include "api/base/time.h"
#include "client/http/json.h"

namespace holdfast::http {

struct Call {
    std::string method = "GET";
    std::string url;
    Path socket;  // if given, in place of the URL's host
    std::vector<std::string> headers;
    std::string body;
    Seconds limit{30};
};

struct Answer {
    int status = 0;
    std::string headers;
    std::string body;
};

// Never goes through a proxy. Every failure has a system code.
Result<Answer> perform(const Call& call);

std::string url_escaped(std::string_view text);

// A JSON API behind a Unix socket and a bearer token.
struct JsonPeer {
    Path socket;
    std::string token;
    std::string prefix;  // of every path
    Seconds limit{30};

    // If the peer answered with an error, that is the failure, and it has no system code.
    Result<Json> call(std::string_view method, std::string_view path, const Json& body = {}) const;
    Result<Json> get(std::string_view path) const { return call("GET", path); }
};

}  // namespace holdfast::http
