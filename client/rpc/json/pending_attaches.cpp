#include "client/rpc/json/pending_attaches.h"

#include "client/io/http/json_reply.h"
#include "client/rpc/json/records.h"

namespace holdfast::web {
namespace {

constexpr Seconds longest_wait{50};  // under the server's limit on a silent connection

http::Reply refusal(std::string_view message) {
    return http::error_reply(http::Problem::refused, message);
}

}  // namespace

PendingAttaches::PendingAttaches(Loop& loop, Control& control)
    : control_(control), timer_(Watch::timer(loop, [this] { answer_those_ready(); })) {}

void PendingAttaches::await(const Project& project, std::shared_ptr<http::Exchange> exchange) {
    waiters_.push_back({project.id, project.last_contact, control_.now().mono + longest_wait, std::move(exchange)});
    changed();
}

void PendingAttaches::changed() {
    if (!waiters_.empty()) timer_.fire_after(Seconds(0));
}

void PendingAttaches::answer_those_ready() {
    std::erase_if(waiters_, [this](const Waiter& waiter) {
        if (auto reply = reply_for(waiter)) waiter.exchange->answer(std::move(*reply));
        return !waiter.exchange->is_open();
    });
    if (!waiters_.empty()) timer_.fire_after(waiters_.front().give_up_at - control_.now().mono);
}

std::optional<http::Reply> PendingAttaches::reply_for(const Waiter& waiter) const {
    const auto found = control_.state().projects.find(waiter.project);
    if (found == control_.state().projects.end()) return refusal("the project was detached before it answered");
    const Project& project = found->second;
    if (project.key_refused) {
        return refusal(fmt::format("{} refuses the account key. Attach it again with the right one", project.title()));
    }
    if (project.last_contact != waiter.last_contact) return http::json_reply(to_json(control_, project));
    const MonoTime now = control_.now().mono;
    std::string cause = project.contact_error;
    if (cause.empty() && now < waiter.give_up_at) return std::nullopt;
    if (cause.empty()) {
        const std::optional<Reason> stopped = control_.view().network_stopped;
        cause = stopped ? describe(*stopped, now) : describe(longest_wait) + " have passed";
    }
    return refusal(fmt::format("{} has not answered: {}. It stays attached and is tried again, unless you detach it",
                               project.title(), cause));
}

}  // namespace holdfast::web
