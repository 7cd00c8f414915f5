#include "api/os/posix/signals.h"

#include <sys/wait.h>

#include "api/os/stop_requests.h"

namespace holdfast {
namespace {

sigset_t deferred_signals{};  // one for the process, as the signals are

}  // namespace

sigset_t signal_set(std::initializer_list<int> numbers) {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : numbers) sigaddset(&set, number);
    return set;
}

bool is_signal_ignored(int number) {
    struct sigaction action{};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void raise_with_default_action(int number) {
    struct sigaction plain{};
    struct sigaction before{};
    plain.sa_handler = SIG_DFL;
    sigaction(number, &plain, &before);
    const sigset_t set = signal_set({number});
    pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
    std::raise(number);
    sigaction(number, &before, nullptr);
}

void defer_stop_requests(bool broken_pipes_too) {
    deferred_signals = broken_pipes_too ? signal_set({SIGPIPE}) : signal_set({});
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (!is_signal_ignored(number)) sigaddset(&deferred_signals, number);
    }
    pthread_sigmask(SIG_BLOCK, &deferred_signals, nullptr);
}

std::optional<ExitStatus> take_stop_request(Seconds limit) {
    const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(limit).count();
    const timespec timeout{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    const int number = sigtimedwait(&deferred_signals, nullptr, &timeout);
    return number > 0 ? std::optional(ExitStatus::from_raw(W_EXITCODE(0, number))) : std::nullopt;
}

}  // namespace holdfast
