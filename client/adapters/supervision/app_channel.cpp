#include "client/adapters/supervision/app_channel.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/channel/messages.h"
#include "api/os/clock.h"

namespace holdfast {
namespace {

std::string_view message_for(Order order, bool suspended) {
    switch (order) {
        case Order::suspend: return control_message::suspend;
        case Order::resume: return control_message::resume;
        case Order::abort: return suspended ? control_message::wake_and_abort : control_message::abort;
        case Order::quit:
        case Order::kill: break;
    }
    return suspended ? control_message::wake_and_quit : control_message::quit;
}

bool is_suspend_or_resume(Order order) {
    return order == Order::suspend || order == Order::resume;
}

}  // namespace

// Only the latest of suspend and resume matters, and neither does once the application is to end.
void AppChannel::order(Order order) {
    std::erase_if(waiting_, is_suspend_or_resume);
    ending_ = ending_ || !is_suspend_or_resume(order);
    if (std::ranges::find(waiting_, order) == waiting_.end()) waiting_.push_back(order);
    send_waiting_order();
}

void AppChannel::send_waiting_order() {
    if (!unread_since_ && waiting_.empty()) return;
    if (!memory_.full(Channel::control)) {
        unread_since_.reset();
        if (waiting_.empty()) return;
        if (memory_.send(Channel::control, message_for(waiting_.front(), suspended_))) {
            suspended_ = waiting_.front() == Order::suspend;
            waiting_.pop_front();
        }
    }
    if (!unread_since_) unread_since_ = mono_now();
}

Seconds AppChannel::order_unread_for() const {
    return unread_since_ && (reported_ || ending_) ? mono_now() - *unread_since_ : Seconds(0);
}

void AppChannel::restart_wait() {
    if (unread_since_) unread_since_ = mono_now();
}

void AppChannel::announce(AppMessage::Kind kind) {
    (kind == AppMessage::Kind::trickle ? unannounced_.trickle : unannounced_.upload) = true;
}

AppChannel::Trickles AppChannel::exchange_trickles() {
    const std::string news = std::string(unannounced_.trickle ? "<have_trickle_down/>\n" : "") +
                             (unannounced_.upload ? "<upload_file_status/>\n" : "");
    if (!news.empty() && memory_.send(Channel::trickle_down, news)) unannounced_ = {};
    const std::string text = memory_.receive(Channel::trickle_up).value_or("");
    return {contains(text, "<have_new_trickle_up/>"), contains(text, "<have_new_upload_file/>")};
}

AppStatus AppChannel::take_status(Seconds tree_cpu) {
    const std::optional<std::string> text = memory_.receive(Channel::status);
    const std::optional<StatusMessage> message = text ? parse_status_message(*text) : std::nullopt;
    status_.cpu = std::max({status_.cpu, tree_cpu, message ? message->cpu : Seconds(0)});
    if (!message) return status_;
    status_.fraction = message->fraction;
    const Seconds given = message->checkpoint_cpu.value_or(own_checkpoint_cpu_);
    const Seconds before = std::exchange(own_checkpoint_cpu_, given);
    // At first it repeats what it was told, rounded to seven digits.
    const bool checkpointed = std::exchange(reported_, true) ? given != before
                                                             : given > Seconds(0) && std::chrono::abs(given - before) >
                                                                                         before * 1e-6 + Seconds(2e-6);
    if (!checkpointed) return status_;
    // The engine knows a checkpoint by a change in this figure.
    const Seconds with_children = given + (status_.cpu - message->cpu);
    status_.checkpoint_cpu = with_children != status_.checkpoint_cpu ? with_children : with_children + Seconds(1e-6);
    return status_;
}

}  // namespace holdfast
