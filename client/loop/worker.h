// A thread for slow work, such as hashing and copying, whose results come back on the loop.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

namespace holdfast {

class Loop;

// Jobs run one at a time, in order. Destruction waits for the job in hand and drops the rest.
class Worker {
public:
    explicit Worker(Loop& loop);
    ~Worker();

    // Calls `work()` on the thread, and then `done(its result)` on the loop.
    template <class Work, class Done>
    void run(Work work, Done done) {
        auto result = std::make_shared<std::optional<std::invoke_result_t<Work>>>();
        enqueue([result, work = std::move(work)]() mutable { result->emplace(work()); },
                [result, done = std::move(done)]() mutable { done(std::move(**result)); });
    }

private:
    struct State;
    void enqueue(std::function<void()> work, std::function<void()> done);

    std::unique_ptr<State> state_;
};

}  // namespace holdfast
