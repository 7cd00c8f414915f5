// Threads for slow work, such as hashing and copying, whose results come back on the loop.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace holdfast {

class Loop;

// One thread does all jobs in order, until a job has had to wait: then another is started.
// Destruction waits for the jobs in hand and drops the rest.
class Worker {
public:
    explicit Worker(Loop& loop);
    ~Worker();

    // Calls `work()` on a thread, and then `done(its result)` on the loop.
    // Jobs of one lane run one at a time, in order. Those of other lanes may overtake them.
    // The lane "a" includes "a/b" and "a/c", as a directory does.
    template <class Work, class Callback>
    void run(std::string lane, Work work, Callback done) {
        auto result = std::make_shared<std::optional<std::invoke_result_t<Work>>>();
        enqueue(
            std::move(lane), [result, work = std::move(work)]() mutable { result->emplace(work()); },
            [result, done = std::move(done)]() mutable { done(std::move(**result)); });
    }

    // With no lane, it runs alone: after all earlier jobs, and before all later ones.
    template <class Work, class Callback>
    void run(Work work, Callback done) {
        run({}, std::move(work), std::move(done));
    }

private:
    struct State;
    void enqueue(std::string lane, std::function<void()> work, std::function<void()> done);

    std::unique_ptr<State> state_;
};

}  // namespace holdfast
