// What the engine tells people: log messages, notices and the history of incidents.
#pragma once

#include <deque>

#include "client/core/engine/engine_clock.h"
#include "client/core/engine/indexed_state.h"
#include "client/core/engine/notices.h"

namespace holdfast {

struct MessageLogDeps {
    const EngineClock& clock_;
    IndexedState& state_;
    Log& output_;
};

class MessageLog : private MessageLogDeps {
public:
    explicit MessageLog(const MessageLogDeps& deps) : MessageLogDeps(deps) {}

    // With Severity::notice it is posted as a notice too.
    void write(std::string text, Severity severity = Severity::info) { append({}, std::move(text), severity); }
    void write(ProjectId project, std::string text, Severity severity = Severity::info) {
        append(state_.project(project).title(), std::move(text), severity);
    }
    void record(Incident incident) {
        incident.time = clock_.now().wall;
        state_.record(std::move(incident));
    }

    const std::deque<Message>& messages() const { return messages_; }
    Notices& notices() { return notices_; }

private:
    void append(std::string title, std::string text, Severity severity) {
        constexpr std::size_t messages_kept = 2000;
        const WallTime now = clock_.now().wall;
        if (severity == Severity::notice)
            notices_.post({.project = title, .text = text, .published = now, .arrived = now});
        const std::int64_t number = messages_.empty() ? 1 : messages_.back().number + 1;
        messages_.push_back({number, now, severity, std::move(title), std::move(text)});
        if (messages_.size() > messages_kept) messages_.pop_front();
        output_.write(messages_.back());
    }

    std::deque<Message> messages_;
    Notices notices_;
};

}  // namespace holdfast
