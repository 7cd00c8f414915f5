// Polls the notice feeds of projects and of the account manager. Their items are not stored, but fetched again.
#pragma once

#include "client/core/engine/context.h"

namespace holdfast {

class NoticeFeeds {
public:
    explicit NoticeFeeds(Context& context) : context_(context) {}

    void step(NextWake& next_wake);

private:
    struct Poll {
        std::string owner;  // its title
        Seconds interval{};
        MonoTime next;
        int failures = 0;
        bool under_way = false;
    };

    void follow_state();
    void fetched(const std::string& url, Result<std::vector<Notice>> items);

    Context& context_;
    std::map<std::string, Poll> polls_;  // by address
};

}  // namespace holdfast
