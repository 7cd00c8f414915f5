#include "kernels/cpu/workers.h"

#include <algorithm>

namespace holdfast::kernels {

Workers::Workers(unsigned threads) : threads_(std::max(1U, threads)) {
    for (unsigned i = 1; i < threads; ++i) helpers_.emplace_back([this] { help(); });
}

Workers::~Workers() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    started_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& body) {
    std::unique_lock lock(mutex_);
    body_ = &body;
    count_ = count;
    taken_ = done_ = 0;
    started_.notify_all();
    work(lock);
    finished_.wait(lock, [this] { return done_ == count_; });
}

void Workers::help() {
    std::unique_lock lock(mutex_);
    while (!closing_) {
        work(lock);
        started_.wait(lock, [this] { return closing_ || taken_ < count_; });
    }
}

void Workers::work(std::unique_lock<std::mutex>& lock) {
    while (taken_ < count_) {
        // Large shares first keep the lock quiet; small ones last let the threads end together.
        const std::size_t share = (count_ - taken_) / (std::size_t{4} * threads()) + 1;
        const std::size_t first = taken_;
        taken_ += share;
        lock.unlock();
        for (std::size_t i = first; i < first + share; ++i) (*body_)(i);
        lock.lock();
        done_ += share;
        if (done_ == count_) finished_.notify_one();
    }
}

}  // namespace holdfast::kernels
