// Foreground's signals: passing them on, stop requests, and Ctrl-Z.
#include <sys/wait.h>

#include "api/os/clock.h"
#include "api/os/posix/signals.h"
#include "client/programs/run/foreground.h"

namespace holdfast::run {

Foreground::Foreground() {
    // Blocked and not ignored, since the program would inherit the latter.
    const sigset_t broken_pipe = signal_set({SIGPIPE});
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGCONT}) {
        if (is_signal_ignored(signal)) continue;  // the program inherits that too
        signals_.push_back(Watch::signal(loop_, signal, [this, signal] { take(signal); }));
    }
}

void Foreground::take(int signal) {
    if (is_stop_signal(signal)) stop_requested_ = mono_now();
    if (signal == SIGTERM) terminated_ = true;
    if (signal == SIGCONT) continued_ = mono_now();
    if (forward_) {
        forward_(signal, signal == SIGWINCH || signal == SIGCONT);
    } else if (is_stop_signal(signal)) {
        interrupted_ = ExitStatus::from_raw(W_EXITCODE(0, signal));
    }
    if (signal != SIGTSTP) return;
    if (before_suspension_) before_suspension_();
    raise_with_default_action(SIGTSTP);
}

}  // namespace holdfast::run
