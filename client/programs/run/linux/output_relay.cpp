#include "client/programs/run/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "api/os/clock.h"
#include "api/os/posix/files.h"
#include "api/os/process.h"

namespace holdfast::run {
namespace {

constexpr std::size_t tail_bytes = std::size_t{64} << 10;

void copy_size(int from, int to) {
    winsize size{};
    if (ioctl(from, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

// It is nobody's controlling terminal: input, Ctrl-C and job control stay with the real one.
Result<Pipe> make_terminal(int like) {
    Fd master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    char name[64];
    if (!master || grantpt(master.get()) != 0 || unlockpt(master.get()) != 0 ||
        ptsname_r(master.get(), name, sizeof name) != 0) {
        return fail_errno("cannot make a terminal");
    }
    Result<Fd> slave = open_file(name, O_RDWR | O_NOCTTY);
    if (!slave) return fail(slave);
    termios settings{};
    if (tcgetattr(like, &settings) != 0) tcgetattr(slave->get(), &settings);
    settings.c_oflag &= ~static_cast<tcflag_t>(OPOST);  // the real one adds the carriage returns
    tcsetattr(slave->get(), TCSANOW, &settings);
    copy_size(like, master.get());
    return Pipe{std::move(master), std::move(*slave)};
}

bool same_destination(int one, int other) {
    struct stat first{};
    struct stat second{};
    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

// Returns errno, or 0. Whoever shares the destination may have made it non-blocking.
int write_fully(int destination, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(destination, bytes.data(), bytes.size());
        pollfd writable{destination, POLLOUT, 0};
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else if (errno == EAGAIN) {
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

}  // namespace

// Each has a thread, because writing can block for as long as a pager stays open, and signals must still pass.
struct OutputRelay::Stream {
    int destination = -1;
    Fd source;

    std::mutex mutex;  // for closing the source, and for the rest
    std::string tail;
    MonoTime output_time = mono_now();
    bool writing = false;
    bool finished = false;
    int error = 0;

    void pump() {
        std::vector<char> buffer(tail_bytes);
        int failure = 0;
        while (failure == 0) {
            // With no events asked for, the destination reports only that its reader has gone.
            pollfd both[] = {{source.get(), POLLIN, 0}, {destination, 0, 0}};
            if (poll(both, 2, -1) < 0) continue;
            if (both[0].revents == 0) break;
            const ssize_t count = read(source.get(), buffer.data(), buffer.size());
            if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
            if (count <= 0) break;
            const std::string_view bytes(buffer.data(), count);
            note(bytes, true);
            failure = write_fully(destination, bytes);
            note({}, false);
        }
        const std::lock_guard lock(mutex);
        source.reset();  // the program's next write fails, as it would have without us
        error = failure;
        finished = true;
    }

    void note(std::string_view bytes, bool now_writing) {
        const std::lock_guard lock(mutex);
        if (tail.size() > 4 * tail_bytes) tail.erase(0, tail.size() - tail_bytes);
        tail += bytes;
        output_time = mono_now();
        writing = now_writing;
    }
};

Status OutputRelay::open(Loop& loop) {
    const Result<int> out = add(loop, STDOUT_FILENO);
    if (!out) return fail(out);
    const Result<int> err = same_destination(STDOUT_FILENO, STDERR_FILENO) ? out : add(loop, STDERR_FILENO);
    if (!err) return fail(err);
    descriptors_ = {{STDOUT_FILENO, *out}, {STDERR_FILENO, *err}};
    return {};
}

Result<int> OutputRelay::add(Loop& loop, int destination) {
    Result<Pipe> ends = isatty(destination) ? make_terminal(destination) : make_pipe();
    if (!ends) ends = make_pipe();  // a container may have no terminals to give
    if (!ends) return fail(ends);
    Result<Pipe> finished = make_pipe();
    if (!finished) return fail(finished);
    const auto stream = std::make_shared<Stream>();
    stream->destination = destination;
    stream->source = std::move(ends->read);
    std::thread([stream, closed_at_end = std::move(finished->write)] { stream->pump(); }).detach();

    const int wake = finished->read.get();
    Watch waker = Watch::readable(loop, wake, [this, at = streams_.size()] { streams_[at].waker.cancel(); });
    streams_.push_back({stream, std::move(ends->write), std::move(finished->read), std::move(waker)});
    return streams_.back().inlet.get();
}

void OutputRelay::close_inlets() {
    descriptors_.clear();
    for (Running& running : streams_) running.inlet.reset();
}

void OutputRelay::copy_window_size() const {
    for (const Running& running : streams_) {
        const std::lock_guard lock(running.stream->mutex);
        copy_size(running.stream->destination, running.stream->source.get());
    }
}

MonoTime OutputRelay::last_output() const {
    MonoTime last;
    for (const Running& running : streams_) {
        const std::lock_guard lock(running.stream->mutex);
        last = std::max(last, running.stream->writing ? mono_now() : running.stream->output_time);
    }
    return last;
}

bool OutputRelay::drained() const {
    return std::ranges::all_of(streams_, [](const Running& running) {
        const std::lock_guard lock(running.stream->mutex);
        return running.stream->finished;
    });
}

std::string OutputRelay::tail() const {
    std::string text;
    for (const Running& running : streams_) {
        const std::lock_guard lock(running.stream->mutex);
        const std::string& tail = running.stream->tail;
        text += tail.substr(tail.size() - std::min(tail.size(), tail_bytes)) + "\n";
    }
    // A progress bar makes one endless line, and the error would be lost at its end.
    std::ranges::replace(text, '\r', '\n');
    return text;
}

std::optional<Error> OutputRelay::loss() const {
    for (const Running& running : streams_) {
        const std::lock_guard lock(running.stream->mutex);
        const int error = running.stream->error;
        if (error != 0 && error != EPIPE) return fail_system(error, "cannot write the program's output").value();
    }
    return std::nullopt;
}

}  // namespace holdfast::run
