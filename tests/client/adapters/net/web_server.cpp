// Built on bufferevents, since libevent's HTTP server cannot send a broken reply.
#include "tests/client/adapters/net/web_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <fmt/core.h>
#include <netinet/in.h>

#include <csignal>
#include <stdexcept>

namespace holdfast::test {

std::string http_reply(int status, const std::string& body, const std::string& headers) {
    return fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                       headers, body);
}

WebServer::WebServer(Loop& loop) : listener_(nullptr, evconnlistener_free) {
    std::signal(SIGPIPE, SIG_IGN);
    const auto accepted = [](evconnlistener* listener, evutil_socket_t fd, sockaddr*, int, void* self) {
        bufferevent* const connection =
            bufferevent_socket_new(evconnlistener_get_base(listener), fd, BEV_OPT_CLOSE_ON_FREE);
        static_cast<WebServer*>(self)->connections_.emplace_back(connection, bufferevent_free);
        bufferevent_setcb(
            connection, [](bufferevent* ready, void* server) { static_cast<WebServer*>(server)->read(ready); },
            [](bufferevent* drained, void*) { ::shutdown(bufferevent_getfd(drained), SHUT_WR); }, nullptr, self);
        bufferevent_enable(connection, EV_READ);
    };
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    listener_.reset(
        evconnlistener_new_bind(loop.base(), accepted, this, LEV_OPT_CLOSE_ON_FREE, -1, general, sizeof address));
    if (!listener_ || ::getsockname(evconnlistener_get_fd(listener_.get()), general, &size) != 0) {
        throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
}

std::string WebServer::url(const std::string& path) const {
    return fmt::format("http://127.0.0.1:{}/{}", port_, path);
}

void WebServer::read(bufferevent* connection) {
    evbuffer* const input = bufferevent_get_input(connection);
    const std::string_view bytes(reinterpret_cast<char*>(evbuffer_pullup(input, -1)), evbuffer_get_length(input));
    const std::size_t gap = bytes.find("\r\n\r\n");
    if (gap == std::string_view::npos) return;
    const std::string head(bytes.substr(0, gap + 2));
    const std::size_t length = head.find("Content-Length: ");
    if (length != std::string::npos && bytes.size() < gap + 4 + std::stoul(head.substr(length + 16))) return;
    requests.push_back({head, std::string(bytes.substr(gap + 4))});
    evbuffer_drain(input, bytes.size());
    if (replies.empty()) return;
    bufferevent_write(connection, replies.front().data(), replies.front().size());
    replies.pop_front();
}

}  // namespace holdfast::test
