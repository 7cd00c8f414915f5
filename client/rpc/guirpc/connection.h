// One peer's socket: requests and replies, each ended by the byte 3.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "api/os/clock.h"
#include "api/os/files.h"
#include "client/io/loop/loop.h"
#include "client/rpc/guirpc/session.h"

namespace holdfast::guirpc {

inline constexpr std::size_t max_request_bytes = 100'000;

// It holds one reply at most: nothing more is read until the peer has taken that.
class Connection {
public:
    // `changed` is called when it has ended or has a reply left over, and may destroy it.
    Connection(Loop& loop, Fd socket, Session session, std::function<void()> changed);

    void start();  // until then it is silent

    bool ended() const { return !socket_; }
    bool logged_in() const { return session_.logged_in(); }
    std::size_t queued_bytes() const { return queued_bytes_; }
    MonoTime last_active() const { return last_active_; }

private:
    void step(bool timed_out);
    bool receive();
    bool answer();
    void queue(std::string piece);
    void send_or_queue(std::string_view piece);
    std::size_t send_some(std::string_view bytes);
    bool send();
    void wait_for(short what);

    Loop& loop_;
    Fd socket_;
    Session session_;
    std::function<void()> changed_;
    std::string input_;
    std::deque<std::string> reply_;  // the pieces that the peer has yet to take
    std::size_t sent_ = 0;           // of the first
    std::size_t queued_bytes_ = 0;
    bool broken_ = false;
    bool last_reply_ = false;
    bool awaiting_reply_ = false;
    MonoTime last_active_ = mono_now();
    std::unique_ptr<event, void (*)(event*)> event_;
};

}  // namespace holdfast::guirpc
