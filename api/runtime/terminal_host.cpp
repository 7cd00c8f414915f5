// The host of an application that runs alone. It leaves the BOINC library out, which would make files of its own.
#include <cstdio>

#include "api/os/clock.h"
#include "api/os/stop_requests.h"
#include "api/os/this_process.h"
#include "api/runtime/host.h"
#include "api/runtime/program.h"
#include "kernels/cpu/workers.h"

namespace holdfast::runtime {
namespace {

constexpr std::size_t bar_width = 30;
constexpr Seconds redraw_period{0.1};
constexpr int exit_try_again = 75;  // EX_TEMPFAIL

class TerminalHost final : public Host {
public:
    explicit TerminalHost(Options options) : options_(std::move(options)) {
        if (options_.threads == 0) options_.threads = kernels::usable_processors();
    }

    const Options& options() const override { return options_; }
    Choice choose_device() override { return choose_alone(options_); }
    Path resolve(const Path& name) const override { return name; }
    void checkpointed() override {}

    void say(std::string_view text) override {
        erase_bar();
        runtime::say(text);
    }

    void show_progress(double fraction) override {
        if (!on_terminal_) return;
        const MonoTime now = mono_now();
        if (!first_) first_ = {now, fraction};
        if (bar_shown_ && now - drawn_ < redraw_period) return;
        const auto [since, from] = *first_;
        std::string left;
        if (now - since > Seconds(1) && fraction > from) {
            left = ", " + describe((now - since) * (1 - fraction) / (fraction - from)) + " left";
        }
        const std::string filled(static_cast<std::size_t>(fraction * bar_width), '#');
        std::fputs(fmt::format("\r[{:.<{}}] {:5.1f}%{}\x1b[K", filled, bar_width, 100 * fraction, left).c_str(),
                   stderr);
        drawn_ = now;
        bar_shown_ = true;
    }

    void begin() override { defer_stop_requests(); }

    bool keep_going() override {
        stop_request_ = take_stop_request(Seconds(0));
        return !stop_request_;
    }

    int end(const Ending& ending) override {
        erase_bar();
        if (!ending.message.empty()) say(ending.message);
        if (ending.kind == Ending::Kind::stopped) return stop_request_->code();
        if (ending.kind == Ending::Kind::device_away) {
            say("when the device is back, the same command goes on from the last checkpoint");
            return exit_try_again;
        }
        return ending.kind == Ending::Kind::finished ? 0 : 1;
    }

private:
    void erase_bar() {
        if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", stderr);
    }

    Options options_;
    bool on_terminal_ = is_terminal(stderr);
    bool bar_shown_ = false;
    MonoTime drawn_;
    std::optional<std::pair<MonoTime, double>> first_;
    std::optional<ExitStatus> stop_request_;
};

}  // namespace

std::unique_ptr<Host> make_terminal_host(const Options& options) {
    return std::make_unique<TerminalHost>(options);
}

}  // namespace holdfast::runtime
