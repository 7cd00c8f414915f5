#include "client/loop/worker.h"

#include <sys/eventfd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "api/base/files.h"
#include "client/loop/loop.h"

namespace holdfast {

struct Worker::State {
    struct Job {
        std::function<void()> work;
        std::function<void()> done;
    };

    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (wake.wait(lock, stop, [this] { return !waiting.empty(); }) && !stop.stop_requested()) {
            Job job = std::move(waiting.front());
            waiting.pop_front();
            lock.unlock();
            job.work();
            lock.lock();
            finished.push_back(std::move(job));
            eventfd_write(bell.get(), 1);
        }
    }

    void deliver() {
        eventfd_t count = 0;
        eventfd_read(bell.get(), &count);
        std::unique_lock lock(mutex);
        const auto jobs = std::exchange(finished, {});
        lock.unlock();
        for (const Job& job : jobs) job.done();
    }

    std::mutex mutex;
    std::condition_variable_any wake;
    std::deque<Job> waiting;
    std::deque<Job> finished;
    Fd bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    Watch watch;
    std::jthread thread;  // last, so that it ends before the rest goes
};

Worker::Worker(Loop& loop) : state_(std::make_unique<State>()) {
    State* const state = state_.get();
    if (!state->bell) throw std::runtime_error("cannot create an event descriptor");
    state->watch = Watch::readable(loop, state->bell.get(), [state] { state->deliver(); });
    state->thread = std::jthread([state](const std::stop_token& stop) { state->serve(stop); });
}

Worker::~Worker() = default;

void Worker::enqueue(std::function<void()> work, std::function<void()> done) {
    const std::lock_guard lock(state_->mutex);
    state_->waiting.push_back({std::move(work), std::move(done)});
    state_->wake.notify_one();
}

}  // namespace holdfast
