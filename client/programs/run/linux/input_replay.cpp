#include "client/programs/run/input_replay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "api/base/text.h"
#include "api/os/directory.h"
#include "api/os/lookup.h"
#include "api/os/posix/files.h"
#include "api/os/process.h"

namespace holdfast::run {
namespace {

constexpr int block_bytes = 4096;
constexpr off_t largest_record_bytes = off_t{1} << 30;

bool is_inherited_input(int fd) {
    const int flags = fcntl(fd, F_GETFD);
    return flags >= 0 && (flags & FD_CLOEXEC) == 0 &&
           (fd == STDIN_FILENO || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY);
}

}  // namespace

// The program's pipe holds one block, so it is writable just when the program has read all that it was offered. Only
// then is the block taken out of the source, and recorded.
class InputReplay::RecordedPipe {
public:
    RecordedPipe(int source, bool is_socket) : source_(source), is_socket_(is_socket) {}
    RecordedPipe(const RecordedPipe&) = delete;
    RecordedPipe& operator=(const RecordedPipe&) = delete;
    ~RecordedPipe() { stop(); }

    Result<int> start() {
        for (Pipe* pipe : {&program_, &peeked_, &stop_}) {
            Result<Pipe> made = make_pipe();
            if (!made) return fail(made);
            *pipe = std::move(*made);
        }
        if (fcntl(program_.read.get(), F_SETFL, 0) != 0 || fcntl(program_.read.get(), F_SETPIPE_SZ, block_bytes) < 0)
            return fail_errno("cannot make a pipe for the program's input");
        feeder_ = std::thread([this] { feed(); });
        return program_.read.get();
    }

    void stop() {
        stop_.write.reset();
        if (feeder_.joinable()) feeder_.join();
    }

    const Status& recorded() const { return recorded_; }

private:
    // False once the attempt has ended.
    bool await(int fd, short event) const {
        std::array<pollfd, 2> both{{{fd, event, 0}, {stop_.read.get(), POLLIN, 0}}};
        while (poll(both.data(), both.size(), -1) < 0) {
        }
        return both[1].revents == 0;
    }

    // Gives how many of the block's first bytes the program read.
    ssize_t offer(ssize_t count) const {
        if (!write_all(program_.write, {block_.data(), static_cast<std::size_t>(count)})) return 0;
        if (await(program_.write.get(), POLLOUT)) return count;
        int unread = 0;
        ioctl(program_.read.get(), FIONREAD, &unread);
        return count - unread;
    }

    ssize_t peek() {
        if (is_socket_) return recv(source_, block_.data(), block_.size(), MSG_PEEK | MSG_DONTWAIT);
        const ssize_t count = tee(source_, peeked_.write.get(), block_.size(), SPLICE_F_NONBLOCK);
        return count > 0 ? read(peeked_.read.get(), block_.data(), count) : count;
    }

    void feed() {
        for (off_t at = 0; at < record_bytes_;) {
            const ssize_t count = pread(record_.get(), block_.data(), block_.size(), at);
            if (count <= 0) recorded_ = fail_errno("its copy cannot be read");
            if (count <= 0 || offer(count) < count) return;
            at += count;
        }
        while (await(source_, POLLIN)) {
            const ssize_t count = peek();
            if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
            if (count <= 0) return program_.write.reset();
            const ssize_t used = offer(count);
            if (used > 0) record(std::max<ssize_t>(read(source_, block_.data(), used), 0));
        }
    }

    void record(ssize_t count) {
        if (!recorded_) return;
        record_bytes_ += count;
        recorded_ = open_record().and_then([&]() -> Status {
            if (record_bytes_ > largest_record_bytes) return fail("it is more than the 1 GiB that is kept");
            return write_all(record_, {block_.data(), static_cast<std::size_t>(count)});
        });
        if (!recorded_) record_.reset();
    }

    Status open_record() {
        if (record_) return {};
        const std::string chosen = variable("TMPDIR");
        Result<Fd> file = open_unnamed_file(chosen.empty() ? "/var/tmp" : chosen);
        if (!file) return fail(file);
        record_ = std::move(*file);
        return {};
    }

    int source_;
    bool is_socket_;
    Pipe program_;
    Pipe peeked_;
    Pipe stop_;
    std::array<char, block_bytes> block_{};
    Fd record_;
    off_t record_bytes_ = 0;
    Status recorded_;
    std::thread feeder_;
};

InputReplay::InputReplay(const std::vector<std::string>& command) {
    struct stat info{};
    for (const std::string& name : names_in("/proc/self/fd")) {
        const int fd = static_cast<int>(parse_integer(name).value_or(-1));
        if (!is_inherited_input(fd) || fstat(fd, &info) != 0) continue;
        if (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)) {
            pipes_[fd] = std::make_unique<RecordedPipe>(fd, S_ISSOCK(info.st_mode));
        } else if (S_ISREG(info.st_mode) || S_ISBLK(info.st_mode)) {
            file_starts_[fd] = lseek(fd, 0, SEEK_CUR);
        }
    }
    for (const std::string& word : command) {
        const std::string path = word.substr(word.find('=') + 1);
        const bool is_descriptor = path.starts_with("/dev/") || path.starts_with("/proc/self/");
        if (!is_descriptor && stat(path.c_str(), &info) == 0 && S_ISFIFO(info.st_mode)) named_pipe_ = path;
    }
}

InputReplay::~InputReplay() = default;

Result<std::map<int, int>> InputReplay::begin_attempt() {
    for (const auto& [fd, start] : file_starts_) {
        if (start >= 0 && lseek(fd, start, SEEK_SET) < 0) return fail_errno("cannot rewind the program's input");
    }
    std::map<int, int> descriptors;
    for (const auto& [fd, pipe] : pipes_) {
        const Result<int> started = pipe->start();
        if (!started) return fail(started);
        descriptors[fd] = *started;
    }
    return descriptors;
}

void InputReplay::end_attempt() {
    for (const auto& [fd, pipe] : pipes_) pipe->stop();
}

Status InputReplay::check_repeatable() const {
    if (!named_pipe_.empty()) return fail("what went through the named pipe {} cannot come again", named_pipe_);
    for (const auto& [fd, pipe] : pipes_) {
        if (!pipe->recorded())
            return fail("what it read from a pipe cannot come again: {}", pipe->recorded().error().message);
    }
    return {};
}

}  // namespace holdfast::run
