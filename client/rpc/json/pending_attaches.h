// Holds the reply to an attach until the project's scheduler has answered, or has failed to.
#pragma once

#include <memory>
#include <vector>

#include "client/core/engine/control.h"
#include "client/io/http/exchange.h"
#include "client/io/loop/loop.h"

namespace holdfast::web {

class PendingAttaches {
public:
    PendingAttaches(Loop& loop, Control& control);

    void await(const Project& project, std::shared_ptr<http::Exchange> exchange);
    void changed();

private:
    struct Waiter {
        ProjectId project;
        WallTime last_contact;  // before the attach
        MonoTime give_up_at;
        std::shared_ptr<http::Exchange> exchange;
    };

    void answer_those_ready();
    std::optional<http::Reply> reply_for(const Waiter& waiter) const;

    Control& control_;
    std::vector<Waiter> waiters_;
    Watch timer_;
};

}  // namespace holdfast::web
