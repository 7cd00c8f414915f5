#include "client/process/app_channel.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/channel/messages.h"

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

bool is_pause(Order order) {
    return order == Order::suspend || order == Order::resume;
}

}  // namespace

// Only the latest of suspend and resume matters, and neither does once the application is to end.
void AppChannel::order(Order order) {
    std::erase_if(waiting_, is_pause);
    if (std::find(waiting_.begin(), waiting_.end(), order) == waiting_.end()) waiting_.push_back(order);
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
    return unread_since_ ? mono_now() - *unread_since_ : Seconds(0);
}

void AppChannel::announce(Letter::Kind kind) {
    (kind == Letter::Kind::trickle ? unannounced_.trickle : unannounced_.upload) = true;
}

AppChannel::Mail AppChannel::exchange_mail() {
    const std::string news = std::string(unannounced_.trickle ? "<have_trickle_down/>\n" : "") +
                             (unannounced_.upload ? "<upload_file_status/>\n" : "");
    if (!news.empty() && memory_.send(Channel::trickle_down, news)) unannounced_ = {};
    const std::string text = memory_.receive(Channel::trickle_up).value_or("");
    return {contains(text, "<have_new_trickle_up/>"), contains(text, "<have_new_upload_file/>")};
}

std::optional<AppStatus> AppChannel::take_status() {
    const std::optional<std::string> text = memory_.receive(Channel::status);
    const std::optional<StatusMessage> message = text ? parse_status_message(*text) : std::nullopt;
    if (!message) return std::nullopt;
    checkpoint_cpu_ = message->checkpoint_cpu.value_or(checkpoint_cpu_);
    return AppStatus{.cpu = message->cpu, .checkpoint_cpu = checkpoint_cpu_, .fraction = message->fraction};
}

}  // namespace holdfast
