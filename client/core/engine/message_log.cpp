#include "client/core/engine/message_log.h"

namespace holdfast {

void MessageLog::write(ProjectId project, std::string text, Severity severity) {
    append(state_.project(project).title(), std::move(text), severity);
}

void MessageLog::append(std::string title, std::string text, Severity severity) {
    constexpr std::size_t messages_kept = 2000;
    const WallTime now = clock_.now().wall;
    if (severity == Severity::notice) notices_.post({.project = title, .text = text, .published = now, .arrived = now});
    const std::int64_t number = messages_.empty() ? 1 : messages_.back().number + 1;
    messages_.push_back({number, now, severity, std::move(title), std::move(text)});
    if (messages_.size() > messages_kept) messages_.pop_front();
    output_.write(messages_.back());
}

void MessageLog::record(Incident incident) {
    incident.time = clock_.now().wall;
    state_.record(std::move(incident));
}

}  // namespace holdfast
