// Polls the notice feeds of projects and of the account manager. Their items are not stored, but fetched again.
#pragma once

#include "client/core/engine/message_log.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {

struct NoticeFeedsDeps {
    EngineClock& clock_;
    const IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    Random& random_;
    WebRpc& web_rpc_;
};

class NoticeFeeds : private NoticeFeedsDeps {
public:
    explicit NoticeFeeds(const NoticeFeedsDeps& deps) : NoticeFeedsDeps(deps) {}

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

    std::map<std::string, Poll> polls_;  // by address
};

}  // namespace holdfast
