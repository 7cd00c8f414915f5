// The host of an application that runs alone. It leaves the BOINC library out, which would litter the directory.
#include <sysexits.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "api/base/text.h"
#include "api/os/clock.h"
#include "api/runtime/host.h"
#include "api/runtime/program.h"
#include "kernels/cpu/workers.h"

namespace holdfast::runtime {
namespace {

constexpr std::size_t bar_width = 30;
constexpr Seconds redraw_period{0.1};

class TerminalHost final : public Host {
public:
    explicit TerminalHost(Options options) : options_(std::move(options)) {
        if (options_.threads == 0) options_.threads = kernels::usable_processors();
        sigemptyset(&stop_signals_);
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

    void begin() override {
        for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
            struct sigaction action{};
            sigaction(number, nullptr, &action);
            if (action.sa_handler != SIG_IGN) sigaddset(&stop_signals_, number);  // nohup must keep working
        }
        pthread_sigmask(SIG_BLOCK, &stop_signals_, nullptr);
    }

    bool keep_going() override {
        const timespec at_once{};
        stop_signal_ = sigtimedwait(&stop_signals_, nullptr, &at_once);
        return stop_signal_ < 0;
    }

    int end(const Ending& ending) override {
        erase_bar();
        if (!ending.message.empty()) say(ending.message);
        if (ending.kind == Ending::Kind::stopped) return 128 + stop_signal_;
        if (ending.kind == Ending::Kind::device_away) {
            say("when the device is back, the same command goes on from the last checkpoint");
            return EX_TEMPFAIL;
        }
        return ending.kind == Ending::Kind::finished ? 0 : 1;
    }

private:
    void erase_bar() {
        if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", stderr);
    }

    Options options_;
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    bool bar_shown_ = false;
    MonoTime drawn_;
    std::optional<std::pair<MonoTime, double>> first_;
    sigset_t stop_signals_{};
    int stop_signal_ = -1;
};

}  // namespace

std::unique_ptr<Host> make_terminal_host(const Options& options) {
    return std::make_unique<TerminalHost>(options);
}

}  // namespace holdfast::runtime
