#include "client/io/loop/worker.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <vector>

#include "api/os/process.h"
#include "client/io/loop/loop.h"

namespace holdfast {

namespace {

constexpr Seconds patience(0.05);
constexpr std::size_t most_threads = 16;

bool overlaps(const std::string& lane, const std::set<std::string>& others) {
    if (lane.empty()) return !others.empty();
    const auto inner = others.lower_bound(lane + '/');
    return others.contains(lane) || others.contains(lane.substr(0, lane.find('/', 1))) ||
           (inner != others.end() && inner->starts_with(lane + '/'));
}

}  // namespace

struct Worker::State {
    struct Job {
        std::string lane;
        std::function<void()> work;
        std::function<void()> done;
    };

    std::deque<Job>::iterator next_job() {
        std::set<std::string> taken = busy_lanes;
        for (auto job = waiting.begin(); job != waiting.end() && !taken.contains({}); ++job) {
            if (!overlaps(job->lane, taken)) return job;
            taken.insert(job->lane);
        }
        return waiting.end();
    }

    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex);
        while (wake.wait(lock, stop, [this] { return next_job() != waiting.end(); }) && !stop.stop_requested()) {
            const auto next = next_job();
            Job job = std::move(*next);
            waiting.erase(next);
            busy_lanes.insert(job.lane);
            ++begun;
            if (!waiting.empty()) wake.notify_one();
            lock.unlock();
            job.work();
            lock.lock();
            busy_lanes.erase(job.lane);
            finished.push_back(std::move(job));
            if (finished.size() == 1) static_cast<void>(write_all(wakeup.write, "!"));
        }
    }

    void add_thread() {
        threads.emplace_back([this](const std::stop_token& stop) { serve(stop); });
    }

    void relieve() {
        const std::lock_guard lock(mutex);
        if (waiting.empty()) return;
        overdue.fire_after(patience);
        const bool stuck = std::exchange(begun, 0) == 0 && busy_lanes.size() == threads.size();
        if (!stuck || next_job() == waiting.end() || threads.size() == most_threads) return;
        try {
            add_thread();
        } catch (const std::system_error&) {
            overdue.fire_after(patience * 20);  // the system has no thread to spare, so the job waits its turn
        }
    }

    void deliver() {
        char bytes[16];
        static_cast<void>(read_some(wakeup.read, bytes));
        std::unique_lock lock(mutex);
        const auto jobs = std::exchange(finished, {});
        if (waiting.empty()) overdue.cancel();
        lock.unlock();
        for (const Job& job : jobs) job.done();
    }

    std::mutex mutex;
    std::condition_variable_any wake;
    std::deque<Job> waiting;
    std::deque<Job> finished;
    std::set<std::string> busy_lanes;
    int begun = 0;  // jobs, since `overdue` last fired
    Pipe wakeup;    // for the loop, when the first job has finished
    Watch watch;
    Watch overdue;
    std::vector<std::jthread> threads;  // last, so that they end before the rest goes
};

Worker::Worker(Loop& loop) : state_(std::make_unique<State>()) {
    State* const state = state_.get();
    Result<Pipe> wakeup = make_pipe();
    if (!wakeup) throw std::runtime_error(wakeup.error().message);
    state->wakeup = std::move(*wakeup);
    state->watch = Watch::readable(loop, state->wakeup.read.get(), [state] { state->deliver(); });
    state->overdue = Watch::timer(loop, [state] { state->relieve(); });
    state->add_thread();
}

Worker::~Worker() {
    for (std::jthread& thread : state_->threads) thread.request_stop();
}

void Worker::enqueue(std::string lane, std::function<void()> work, std::function<void()> done) {
    if (!state_->overdue.pending()) state_->overdue.fire_after(patience);
    const std::lock_guard lock(state_->mutex);
    state_->waiting.push_back({std::move(lane), std::move(work), std::move(done)});
    state_->wake.notify_one();
}

}  // namespace holdfast
