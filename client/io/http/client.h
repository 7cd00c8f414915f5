// HTTP requests that wait for their answer, for short-lived programs and worker threads.
#pragma once

#include <vector>

#include "api/base/time.h"
#include "api/os/files.h"
#include "client/io/http/json.h"

namespace holdfast::http {

struct Call {
    std::string method = "GET";
    std::string url;
    Path socket;  // if given, in place of the URL's host
    std::vector<std::string> headers;
    std::string body;
    Seconds limit{30};  // 0: none

    // If set, it gets the body of a good reply as it arrives, until it returns false.
    std::function<bool(std::string_view)> take;
};

struct Answer {
    int status = 0;
    std::string headers;
    std::string body;
};

// Never goes through a proxy. Every failure has an ErrorKind.
Result<Answer> perform(const Call& call);

std::string url_escaped(std::string_view text);

// A JSON API behind a bearer token.
struct JsonPeer {
    Path socket;
    std::string token;
    std::string prefix;  // of every path
    Seconds limit{30};
    std::string origin = "http://localhost";  // where it is, if there is no socket

    // If the peer answered with an error, that is the failure, and it has no ErrorKind.
    Result<Json> call(std::string_view method, std::string_view path, const Json& body = {}) const;
    Result<Json> get(std::string_view path) const { return call("GET", path); }

    // Gives each server-sent event to `take` until that returns false. It is a failure if the stream ends first.
    Status follow(std::string_view path,
                  const std::function<bool(std::string_view name, const Json& data)>& take) const;
};

}  // namespace holdfast::http
