// Pushes changes to those who follow them, as server-sent events. With nobody following, it has no timer running.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "client/io/http/exchange.h"
#include "client/io/loop/loop.h"
#include "client/rpc/json/enum_names.h"

namespace holdfast::web {

enum class Topic { status, devices, active_tasks, message, changed };

inline constexpr Words<Topic, 5> topic_words{{{Topic::status, "status"},
                                              {Topic::devices, "devices"},
                                              {Topic::active_tasks, "active_tasks"},
                                              {Topic::message, "message"},
                                              {Topic::changed, "changed"}}};

class EventStream {
public:
    EventStream(Loop& loop, Control& control);

    bool is_full();

    // Messages begin after that number. The stream ends once its follower is no longer admitted.
    void add(std::shared_ptr<http::Exchange> exchange, std::function<bool()> is_admitted, std::set<Topic> topics,
             std::int64_t after_message);
    void forget_the_gone();
    void changed();

private:
    struct Follower {
        std::shared_ptr<http::Exchange> exchange;
        std::function<bool()> is_admitted;
        std::set<Topic> topics;
        std::int64_t last_message = 0;
        std::map<Topic, std::string> last_sent;
    };

    void tick();
    void push();
    std::string document(Topic topic) const;
    std::string messages_for(Follower& follower) const;

    Control& control_;
    std::vector<Follower> followers_;
    bool changed_ = false;
    MonoTime last_push_;
    Watch soon_;
    Watch tick_;
};

}  // namespace holdfast::web
