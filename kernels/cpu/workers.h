// Threads that share out a loop, and sleep in between.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace holdfast::kernels {

// How many processors this process may run on.
unsigned usable_processors();

class Workers {
public:
    explicit Workers(unsigned threads);  // counting the caller's
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;
    ~Workers();

    unsigned threads() const { return threads_; }

    // Calls body(0) to body(count - 1) in any order, and returns when all have returned.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& body);

private:
    void help();
    void work(std::unique_lock<std::mutex>& lock);

    unsigned threads_;
    std::mutex mutex_;
    std::condition_variable started_;
    std::condition_variable finished_;
    const std::function<void(std::size_t)>* body_ = nullptr;
    std::size_t count_ = 0;
    std::size_t taken_ = 0;
    std::size_t done_ = 0;
    bool closing_ = false;
    std::vector<std::thread> helpers_;
};

}  // namespace holdfast::kernels
