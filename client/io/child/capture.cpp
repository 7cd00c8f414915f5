#include "client/io/child/capture.h"

#include <algorithm>

#include "api/os/terminal.h"

namespace holdfast {
namespace {

constexpr std::size_t most_out_bytes = std::size_t{4} << 20;
constexpr std::size_t most_err_bytes = std::size_t{64} << 10;

// Takes no more than a pipe can hold, so that a flood cannot keep the deadline waiting.
void append_from(const Fd& pipe, Watch& watch, std::string& text) {
    char buffer[16384];
    for (int round = 0; round < 64; ++round) {
        const Result<std::size_t> count = read_some(pipe, buffer);
        if (!count) return;
        if (*count == 0) return watch.cancel();
        text.append(buffer, *count);
    }
}

}  // namespace

Capture::Capture(Loop& loop, Spawn plan, Seconds deadline, Callback done)
    : done_(std::move(done)), timer_(Watch::timer(loop, [this] { finish(); })) {
    const Status started = start(loop, std::move(plan));
    // What the answer will be if the timer gives it.
    captured_.how = started ? Captured::How::timed_out : Captured::How::not_started;
    captured_.failure = started ? "did not finish within " + describe(deadline) : started.error().message;
    captured_.start_error = started ? ErrorKind::none : started.error().kind;
    timer_.fire_after(started ? deadline : Seconds(0));
}

Status Capture::start(Loop& loop, Spawn plan) {
    Result<Pipe> out = make_pipe();
    if (!out) return fail(out);
    Result<Pipe> err = make_pipe();
    if (!err) return fail(err);
    plan.descriptors[standard_output] = out->write.get();
    plan.descriptors[standard_error] = err->write.get();
    auto child = Child::start(loop, plan, [this](ExitStatus status) {
        captured_.how = Captured::How::ended;
        captured_.failure = status.succeeded() ? "" : status.describe();
        finish();
    });
    if (!child) return fail(child);
    child_ = std::move(*child);
    out_.pipe = std::move(out->read);
    err_.pipe = std::move(err->read);
    out_.watch = Watch::readable(loop, out_.pipe.get(), [this] { read(); });
    err_.watch = Watch::readable(loop, err_.pipe.get(), [this] { read(); });
    return {};
}

void Capture::read() {
    append_from(out_.pipe, out_.watch, captured_.out);
    captured_.out.resize(std::min(captured_.out.size(), most_out_bytes));
    append_from(err_.pipe, err_.watch, captured_.err);
    if (captured_.err.size() > most_err_bytes) captured_.err.erase(0, captured_.err.size() - most_err_bytes);
}

void Capture::finish() {
    if (child_) read();
    child_.reset();
    for (Stream* stream : {&out_, &err_}) {
        stream->watch = Watch();
        stream->pipe.reset();
    }
    timer_.cancel();
    const Callback done = std::move(done_);
    done(std::move(captured_));
}

}  // namespace holdfast
