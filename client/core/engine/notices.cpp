#include "client/core/engine/notices.h"

#include <algorithm>

namespace holdfast {

void Notices::post(Notice notice) {
    constexpr std::size_t notices_kept = 500;
    const auto is_same = [&](const Notice& other) {
        return other.project == notice.project && other.guid == notice.guid && other.text == notice.text;
    };
    if (std::ranges::any_of(notices_, is_same)) return;
    notice.number = ++last_number_;
    notices_.push_back(std::move(notice));
    if (notices_.size() > notices_kept) notices_.pop_front();
}

}  // namespace holdfast
