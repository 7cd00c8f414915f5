#include "client/adapters/devices/xid_watcher.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "api/os/clock.h"

namespace holdfast::device {
namespace {

constexpr Seconds shortest_rest{0.5};
constexpr Seconds longest_rest{60};

}  // namespace

Watcher::Watcher(Loop& loop, Setup setup)
    : loop_(loop),
      setup_(std::move(setup)),
      deadline_(Watch::timer(loop, [this] { failed(); })),
      rest_(Watch::timer(loop, [this] { reconcile(); })) {}

void Watcher::keep(bool kept) {
    kept_ = kept;
    reconcile();
}

void Watcher::expect(const std::string& uuid) {
    const bool had_nvml = std::exchange(use_nvml_, true);
    if (child_ && (!had_nvml || (ready_ && !watched_.contains(uuid)))) stop();
    reconcile();
}

void Watcher::ask(const Record& question, Callback<std::vector<Record>> done) {
    asked_.push_back({question.line(), std::move(done)});
    if (ready_ && asked_.size() == 1) send_next();
    reconcile();
}

void Watcher::reconcile() {
    if (!kept_ && asked_.empty()) return stop();
    if (child_ || (rest_.pending() && asked_.empty())) return;
    deadline_.fire_after(start() ? setup_.deadline : Seconds(0));
}

bool Watcher::start() {
    started_ = mono_now();
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
    link_.reset(ends[0]);
    const Fd theirs(ends[1]);
    Spawn plan{setup_.helper, {"watch"}, setup_.environment};
    if (use_nvml_) plan.arguments.emplace_back("nvml");
    plan.descriptors = {{STDIN_FILENO, theirs.get()}, {STDOUT_FILENO, theirs.get()}};
    auto child = Child::start(loop_, plan, [this](int) {
        read();  // its last words are often the Xid that explains its end
        if (child_ && !child_->running()) failed();
    });
    if (!child) return false;
    child_ = std::move(*child);
    reader_ = Watch::readable(loop_, link_.get(), [this] { read(); });
    return true;
}

void Watcher::stop() {
    child_.reset();
    reader_ = Watch();
    link_.reset();
    deadline_.cancel();
    ready_ = false;
    unread_.clear();
    answer_.clear();
    watched_.clear();
}

void Watcher::send_next() {
    if (asked_.empty()) return deadline_.cancel();
    const std::string& line = asked_.front().line;
    const ssize_t sent = send(link_.get(), line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    deadline_.fire_after(sent == static_cast<ssize_t>(line.size()) ? setup_.deadline : Seconds(0));
}

void Watcher::read() {
    std::array<char, 16384> buffer{};
    const ssize_t size = recv(link_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) reader_.cancel();
    if (size > 0) unread_.append(buffer.data(), size);
    // What a record sets off may stop the child, which empties `unread_`.
    for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos;) {
        const Record record = Record::parse(std::string_view(unread_).substr(0, end));
        unread_.erase(0, end + 1);
        take(record);
    }
}

void Watcher::take(const Record& record) {
    if (record.kind == "xid") {
        setup_.xid(record.text("uuid"), static_cast<int>(record.number("xid").value_or(0)));
    } else if (record.kind == "watching") {
        watched_.insert(record.text("uuid"));
    } else if (record.kind == "ready") {
        ready_ = true;
        send_next();
    } else if (record.kind != "end") {
        answer_.push_back(record);
    } else if (!asked_.empty()) {
        const Callback<std::vector<Record>> done = std::move(asked_.front().done);
        std::vector<Record> answer = std::exchange(answer_, {});
        asked_.pop_front();
        send_next();
        reconcile();
        done(std::move(answer));
    }
}

void Watcher::failed() {
    const bool had_driver = !watched_.empty();
    const bool lasted = mono_now() - started_ > longest_rest;
    rest_time_ = lasted ? shortest_rest : std::clamp(rest_time_ * 2, shortest_rest, longest_rest);
    stop();
    if (kept_) rest_.fire_after(rest_time_);
    for (const Asked& asked : std::exchange(asked_, {})) asked.done({});
    if (had_driver) setup_.lost();
}

}  // namespace holdfast::device
