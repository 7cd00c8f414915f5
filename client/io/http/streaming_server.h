// An HTTP server that shows a request's headers before its body is read, and hands the body over in pieces.
// libevent 2.1's own does neither. It answers one request on each connection.
#pragma once

#include <list>
#include <memory>
#include <variant>

#include "client/io/http/server.h"
#include "client/io/socket/listener.h"

namespace holdfast::http {

// Dropped without a call of `finish` if the body is cut off.
class BodyReader {
public:
    virtual ~BodyReader() = default;
    virtual void take(std::string_view piece) = 0;
    virtual Reply finish() = 0;
};

// Makes the process ignore SIGPIPE, as Server does.
class StreamingServer {
public:
    // The request has only its method, path and headers. A reply goes out at once, and the body is thrown away.
    using Decision = std::variant<Reply, std::unique_ptr<BodyReader>>;
    using Handler = std::function<Decision(const Request&)>;

    StreamingServer(Loop& loop, Handler handler);
    StreamingServer(const StreamingServer&) = delete;
    StreamingServer& operator=(const StreamingServer&) = delete;
    ~StreamingServer();

    Status accept_on(Fd listening) { return listener_.accept_on(std::move(listening)); }

private:
    class Connection;

    void admit(Fd socket);

    Loop& loop_;
    Handler handler_;
    std::list<std::unique_ptr<Connection>> connections_;  // the oldest first
    Listener listener_;
};

}  // namespace holdfast::http
