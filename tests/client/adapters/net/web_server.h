// A loopback HTTP server that answers with whatever bytes a test gives it.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "client/io/loop/loop.h"

struct evconnlistener;
struct bufferevent;

namespace holdfast::test {

struct WebRequest {
    std::string head;
    std::string body;
};

// A whole reply. Each of `headers` ends in CR LF.
std::string http_reply(int status, const std::string& body, const std::string& headers = "");

class WebServer {
public:
    explicit WebServer(Loop& loop);

    std::string url(const std::string& path) const;

    // One for each request, after which the connection closes. When none is left, the server stays silent.
    std::deque<std::string> replies;
    std::vector<WebRequest> requests;

private:
    void read(bufferevent* connection);

    std::unique_ptr<evconnlistener, void (*)(evconnlistener*)> listener_;
    std::vector<std::unique_ptr<bufferevent, void (*)(bufferevent*)>> connections_;
    int port_ = 0;
};

}  // namespace holdfast::test
