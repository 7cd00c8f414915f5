// What the engine tells people: log messages, notices and the history of incidents.
#pragma once

#include <deque>

#include "client/core/engine/indexed_state.h"
#include "client/core/engine/notices.h"
#include "client/core/engine/turn_clock.h"

namespace holdfast {

struct MessageLogDeps {
    const TurnClock& clock_;
    IndexedState& state_;
    Log& output_;
};

class MessageLog : private MessageLogDeps {
public:
    explicit MessageLog(const MessageLogDeps& deps) : MessageLogDeps(deps) {}

    // With Severity::notice it is posted as a notice too.
    void write(std::string text, Severity severity = Severity::info) { append({}, std::move(text), severity); }
    void write(ProjectId project, std::string text, Severity severity = Severity::info);
    void record(Incident incident);  // fills in the time

    const std::deque<Message>& messages() const { return messages_; }
    Notices& notices() { return notices_; }

private:
    void append(std::string title, std::string text, Severity severity);

    std::deque<Message> messages_;
    Notices notices_;
};

}  // namespace holdfast
