#include "client/programs/run/foreground.h"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>

#include "api/base/text.h"
#include "api/os/clock.h"

namespace holdfast::run {
namespace {

// A program that is still running this long after Ctrl-C or a hang-up has taken it for something other than "stop".
constexpr Seconds stop_request_lasts(60);

sigset_t only(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

void raise_with_default_action(int signal) {
    struct sigaction plain{};
    struct sigaction before{};
    plain.sa_handler = SIG_DFL;
    sigaction(signal, &plain, &before);
    const sigset_t set = only(signal);
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
    std::raise(signal);
    sigaction(signal, &before, nullptr);
}

}  // namespace

Foreground::Foreground() {
    // Blocked and not ignored, since the program would inherit the latter.
    const sigset_t broken_pipe = only(SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT}) {
        struct sigaction inherited{};
        sigaction(signal, nullptr, &inherited);
        if (inherited.sa_handler == SIG_IGN) continue;  // as under nohup; the program inherits that too
        signals_.push_back(Watch::signal(loop_, signal, [this, signal] { take(signal); }));
    }
}

void Foreground::wait(const std::function<bool()>& condition, std::optional<Seconds> limit) {
    bool expired = false;
    Watch timer = Watch::timer(loop_, [&] { expired = true; });
    if (limit) timer.fire_after(*limit);
    while (!condition() && !expired) {
        loop_.run_once();
        if (interrupted_ != 0) throw Interrupted{interrupted_};
    }
}

bool Foreground::asked_to_stop() const {
    return terminated_ || (replan_wanted_ && mono_now() - *replan_wanted_ < stop_request_lasts);
}

void Foreground::take(int signal) {
    const bool ending = signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
    if (ending) replan_wanted_ = mono_now();
    if (signal == SIGTERM) terminated_ = true;
    if (signal == SIGCONT) continued_ = mono_now();
    if (forward_) {
        forward_(signal);
    } else if (ending) {
        interrupted_ = signal;
    }
    if (signal != SIGTSTP) return;
    if (before_suspension_) before_suspension_();
    raise_with_default_action(SIGTSTP);
}

void say(const std::string& text) {
    std::fputs(fmt::format("holdfast run: {}\n", printable(text)).c_str(), stderr);
}

int die_by(int signal) {
    prctl(PR_SET_DUMPABLE, 0);  // our core file would replace the program's
    raise_with_default_action(signal);
    return 128 + signal;
}

}  // namespace holdfast::run
