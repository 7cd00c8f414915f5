// A request that is answered after its handler has returned: once, or as a stream.
#pragma once

#include <functional>

#include "client/io/http/server.h"

struct evbuffer;
struct evhttp_request;

namespace holdfast::http {

bool append_file(evbuffer* body, FilePart& part);

// May outlive its connection and its server; it then does nothing.
class Exchange {
public:
    explicit Exchange(evhttp_request* request);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange();  // ends a stream; a request that got no answer gets 503

    bool is_open() const { return request_ != nullptr; }

    void answer(Reply reply);

    // The reply's body is the first piece. A peer that falls far behind is hung up on.
    void begin_stream(const Reply& head);
    void send(std::string_view piece);

private:
    evhttp_request* release();

    evhttp_request* request_;
    bool streaming_ = false;
};

}  // namespace holdfast::http
