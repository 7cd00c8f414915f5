#include "client/io/loop/queued_output.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "api/base/result.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_queued_bytes = std::size_t{1} << 20;
constexpr auto write_patience = 10ms;  // so that while somebody reads, a crash loses no line
constexpr auto exit_patience = 1s;

// Never destroyed, since its thread may be stuck in a write when the program exits.
class Queue {
public:
    explicit Queue(int fd) : fd_(fd) {
        std::thread([this] { pump(); }).detach();
    }

    void add(std::string_view bytes) {
        std::unique_lock lock(mutex_);
        const bool was_idle = is_idle();
        if (dropped_lines_ > 0 || queued_.size() > most_queued_bytes) {
            dropped_lines_ += std::ranges::count(bytes, '\n');
        } else {
            queued_ += bytes;
        }
        changed_.notify_all();
        if (was_idle) changed_.wait_for(lock, write_patience, [this] { return is_idle(); });
    }

    void flush() {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, exit_patience, [this] { return is_idle(); });
    }

private:
    bool is_idle() const { return queued_.empty() && !writing_; }

    [[noreturn]] void pump() {
        std::unique_lock lock(mutex_);
        for (;;) {
            changed_.wait(lock, [this] { return !queued_.empty(); });
            std::string bytes = std::exchange(queued_, {});
            if (dropped_lines_ > 0)
                bytes +=
                    fmt::format("{} lines were dropped here, as nobody read them\n", std::exchange(dropped_lines_, 0));
            writing_ = true;
            lock.unlock();
            write_out(bytes);
            lock.lock();
            writing_ = false;
            changed_.notify_all();
        }
    }

    void write_out(std::string_view bytes) const {
        for (pollfd writable{fd_, POLLOUT, 0}; !bytes.empty(); ::poll(&writable, 1, bytes.empty() ? 0 : -1)) {
            const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
            if (count < 0 && errno != EINTR && errno != EAGAIN) return;
            bytes.remove_prefix(std::max<ssize_t>(count, 0));
        }
    }

    int fd_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::string queued_;
    bool writing_ = false;
    std::ptrdiff_t dropped_lines_ = 0;
};

// The GNU C library lets a program assign its standard streams.
void queue(std::FILE*& stream) {
    struct stat facts{};
    if (::fstat(fileno(stream), &facts) != 0 || S_ISREG(facts.st_mode)) return;
    const auto write = [](void* self, const char* bytes, std::size_t size) {
        static_cast<Queue*>(self)->add({bytes, size});
        return static_cast<ssize_t>(size);
    };
    auto* const queue = new Queue(fileno(stream));
    std::FILE* const queued = ::fopencookie(queue, "w", {.write = write});
    if (queued == nullptr) throw std::bad_alloc();
    std::setvbuf(queued, nullptr, _IOLBF, BUFSIZ);
    stream = queued;
    ::on_exit([](int /*status*/, void* self) { static_cast<Queue*>(self)->flush(); }, queue);
}

}  // namespace

void queue_standard_output() {
    queue(stdout);
    queue(stderr);
}

}  // namespace holdfast
