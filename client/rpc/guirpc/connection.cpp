// Sends by itself, because a bufferevent's writes would raise SIGPIPE when a peer has gone.
#include "client/rpc/guirpc/connection.h"

#include <event2/event.h>

#include <array>
#include <utility>

#include "api/base/text.h"
#include "api/os/socket.h"

namespace holdfast::guirpc {
namespace {

constexpr char terminator = '\x03';
constexpr timeval write_timeout{60, 0};

}  // namespace

Connection::Connection(Loop& loop, Fd socket, Session session, std::function<void()> changed)
    : loop_(loop),
      socket_(std::move(socket)),
      session_(std::move(session)),
      changed_(std::move(changed)),
      event_(nullptr, event_free) {}

void Connection::start() {
    session_.send_late_replies_to([this](std::string reply) {
        awaiting_reply_ = false;
        queue(std::move(reply) + terminator);
        wait_for(EV_WRITE);
    });
    wait_for(EV_READ);
}

void Connection::wait_for(short what) {
    const auto ready = [](evutil_socket_t, short events, void* self) {
        static_cast<Connection*>(self)->step((events & EV_TIMEOUT) != 0);
    };
    event_.reset(event_new(loop_.base(), socket_.get(), what, ready, this));
    if (!event_) throw std::bad_alloc();
    event_add(event_.get(), what == EV_WRITE ? &write_timeout : nullptr);
}

// Answers one request at most, so that a peer that sends many cannot hold up the loop.
void Connection::step(bool timed_out) {
    last_active_ = mono_now();
    const bool alive =
        !timed_out && (!reply_.empty() || (receive() && answer())) && send() && !(last_reply_ && reply_.empty());
    if (awaiting_reply_) return;
    if (alive) {
        wait_for(!reply_.empty() || input_.find(terminator) != std::string::npos ? EV_WRITE : EV_READ);
        if (reply_.empty()) return;
    } else {
        event_.reset();
        socket_.reset();
    }
    const auto changed = changed_;
    changed();
}

bool Connection::receive() {
    if (input_.find(terminator) != std::string::npos) return true;
    std::array<char, 16384> buffer;
    const Result<std::size_t> count = receive_some(socket_, buffer);
    if (!count) return count.error().kind == ErrorKind::try_again;
    input_.append(buffer.data(), *count);
    return *count > 0;
}

bool Connection::answer() {
    const std::size_t end = std::min(input_.find(terminator), input_.size());
    const std::string_view request = trim(std::string_view(input_).substr(0, end));
    // A web page can make a browser send a request inside an HTTP body, but not without the HTTP head.
    if (end >= max_request_bytes || (!request.empty() && request[0] != '<')) return false;
    if (end == input_.size()) return true;
    Answer reply = session_.answer(request, [this](std::string_view piece) { send_or_queue(piece); });
    input_.erase(0, end + 1);
    if (!reply.text.empty()) queue(std::move(reply.text) + terminator);
    last_reply_ = reply.last;
    awaiting_reply_ = reply.deferred;
    return true;
}

void Connection::queue(std::string piece) {
    queued_bytes_ += piece.size();
    reply_.push_back(std::move(piece));
}

// The peer reads the start of a long reply while the rest is written, and only what it is behind by takes memory.
void Connection::send_or_queue(std::string_view piece) {
    if (send() && reply_.empty()) piece.remove_prefix(send_some(piece));
    if (!broken_ && !piece.empty()) queue(std::string(piece));
}

std::size_t Connection::send_some(std::string_view bytes) {
    const Result<std::size_t> count = holdfast::send_some(socket_, bytes);
    broken_ |= !count && count.error().kind != ErrorKind::try_again;
    return count.value_or(0);
}

bool Connection::send() {
    while (!broken_ && !reply_.empty()) {
        sent_ += send_some(std::string_view(reply_.front()).substr(sent_));
        if (sent_ < reply_.front().size()) break;
        queued_bytes_ -= std::exchange(sent_, 0);
        reply_.pop_front();
    }
    return !broken_;
}

}  // namespace holdfast::guirpc
