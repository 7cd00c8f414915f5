// The notices that are still worth reading.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include "client/core/model/notice.h"

namespace holdfast {

class Notices {
public:
    const std::deque<Notice>& all() const { return notices_; }

    // Gives it its number. One that is already there stays as it is.
    void post(Notice notice) {
        constexpr std::size_t notices_kept = 500;
        const auto is_same = [&](const Notice& other) {
            return other.project == notice.project && other.guid == notice.guid && other.text == notice.text;
        };
        if (std::ranges::any_of(notices_, is_same)) return;
        notice.number = ++last_number_;
        notices_.push_back(std::move(notice));
        if (notices_.size() > notices_kept) notices_.pop_front();
    }
    void withdraw(const std::function<bool(const Notice&)>& matches) { std::erase_if(notices_, matches); }

private:
    std::deque<Notice> notices_;
    std::int64_t last_number_ = 0;
};

}  // namespace holdfast
