#include "client/programs/run/wait_queue.h"

#include <fcntl.h>

#include <chrono>

namespace holdfast::run {

WaitQueue::WaitQueue(const LockDirectory& locks)
    : locks_(locks), arrival_(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count()) {}

void WaitQueue::wait_for(const std::set<DeviceId>& cards) {
    std::erase_if(places_, [&](const auto& place) { return !cards.contains(place.first); });
    for (const DeviceId& card : cards) {
        if (places_.contains(card)) continue;
        Result<Fd> file = open_lock_file(locks_.request_file(card).replace_extension("queue"));
        struct flock place{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = arrival_, .l_len = 1};
        if (file && fcntl(file->get(), F_OFD_SETLK, &place) == 0) places_[card] = std::move(*file);
    }
}

bool WaitQueue::has_earlier_run(const DeviceId& card) const {
    const auto place = places_.find(card);
    struct flock earlier{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = arrival_};
    return place != places_.end() && fcntl(place->second.get(), F_OFD_GETLK, &earlier) == 0 &&
           earlier.l_type != F_UNLCK;
}

}  // namespace holdfast::run
