#include "client/rpc/json/event_stream.h"

#include <algorithm>

#include "api/os/clock.h"
#include "client/rpc/json/records.h"

namespace holdfast::web {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_followers = 64;
constexpr Seconds gathering = 10ms;     // one command causes several turns of the engine
constexpr Seconds shortest_gap = 80ms;  // so that a busy engine does not spend its time on telling
constexpr Seconds tick_period = 1s;

// Progress and telemetry change without a turn of the engine.
bool needs_ticks(Topic topic) {
    return topic != Topic::message && topic != Topic::changed;
}

// JSON is written on one line, so no text in it can end the event.
std::string event(Topic topic, std::string_view json) {
    return fmt::format("event: {}\ndata: {}\n\n", word_for(topic_words, topic), json);
}

}  // namespace

EventStream::EventStream(Loop& loop, Control& control)
    : control_(control), soon_(Watch::timer(loop, [this] { push(); })), tick_(Watch::timer(loop, [this] { tick(); })) {}

void EventStream::forget_the_gone() {
    std::erase_if(followers_,
                  [](const Follower& follower) { return !follower.exchange->is_open() || !follower.is_admitted(); });
}

bool EventStream::is_full() {
    forget_the_gone();
    return followers_.size() >= most_followers;
}

void EventStream::add(std::shared_ptr<http::Exchange> exchange, std::function<bool()> is_admitted,
                      std::set<Topic> topics, std::int64_t after_message) {
    exchange->begin_stream(
        {.content_type = "text/event-stream", .body = "retry: 1000\n\n", .headers = {{"Cache-Control", "no-store"}}});
    followers_.push_back({std::move(exchange), std::move(is_admitted), std::move(topics), after_message});
    tick();
}

void EventStream::changed() {
    if (followers_.empty()) return;
    changed_ = true;
    if (!soon_.pending()) soon_.fire_after(std::max(gathering, last_push_ + shortest_gap - mono_now()));
}

void EventStream::tick() {
    push();
    bool wanted = false;
    for (const Follower& follower : followers_) {
        if (follower.topics.contains(Topic::devices)) control_.look();
        wanted |= std::any_of(follower.topics.begin(), follower.topics.end(), needs_ticks);
    }
    if (wanted) tick_.fire_after(tick_period);
}

void EventStream::push() {
    forget_the_gone();
    const bool changed = std::exchange(changed_, false);
    if (changed) last_push_ = mono_now();
    std::map<Topic, std::string> documents;
    for (Follower& follower : followers_) {
        std::string events;
        for (const Topic topic : follower.topics) {
            if (topic == Topic::message) {
                events += messages_for(follower);
            } else if (topic == Topic::changed) {
                if (changed) events += event(topic, "{}");
            } else {
                std::string& current = documents[topic];
                if (current.empty()) current = document(topic);
                if (std::exchange(follower.last_sent[topic], current) != current) events += event(topic, current);
            }
        }
        follower.exchange->send(events);
    }
}

std::string EventStream::document(Topic topic) const {
    if (topic == Topic::status) return status_json(control_).dump();
    if (topic == Topic::devices) return devices_json(control_).dump();
    std::vector<http::Json> tasks;
    for (const auto& [id, task] : control_.state().tasks) {
        if (task.running) tasks.push_back(to_json(control_, task));
    }
    return http::Json::object({{"tasks", tasks}}).dump();
}

std::string EventStream::messages_for(Follower& follower) const {
    const auto& all = control_.messages();
    auto next = std::partition_point(all.begin(), all.end(),
                                     [&](const Message& message) { return message.number <= follower.last_message; });
    std::string events;
    for (; next != all.end(); ++next) {
        events += event(Topic::message, to_json(*next).dump());
        follower.last_message = next->number;
    }
    return events;
}

}  // namespace holdfast::web
