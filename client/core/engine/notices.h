// The notices that are still worth reading.
#pragma once

#include <deque>
#include <functional>

#include "client/core/model/notice.h"

namespace holdfast {

class Notices {
public:
    const std::deque<Notice>& all() const { return notices_; }

    // Gives it its number. One that is already there stays as it is.
    void post(Notice notice);
    void withdraw(const std::function<bool(const Notice&)>& matches) { std::erase_if(notices_, matches); }

private:
    std::deque<Notice> notices_;
    std::int64_t last_number_ = 0;
};

}  // namespace holdfast
