#include "api/os/exit_status.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>

#include "api/os/posix/signals.h"

namespace holdfast {

ExitStatus ExitStatus::exited(int code) {
    return ExitStatus(W_EXITCODE(code, 0));
}

ExitStatus ExitStatus::terminated() {
    return ExitStatus(W_EXITCODE(0, SIGTERM));
}

ExitStatus ExitStatus::killed() {
    return ExitStatus(W_EXITCODE(0, SIGKILL));
}

ExitStatus::Cause ExitStatus::cause() const {
    if (WIFEXITED(raw_)) return Cause::exited;
    if (is_stop_signal(signal())) return Cause::stop_request;
    return signal() == SIGKILL ? Cause::killed : signal() == SIGPIPE ? Cause::broken_pipe : Cause::crashed;
}

int ExitStatus::signal() const {
    return WTERMSIG(raw_);
}

int ExitStatus::code() const {
    return WIFEXITED(raw_) ? WEXITSTATUS(raw_) : 128 + signal();
}

std::string ExitStatus::describe() const {
    if (WIFEXITED(raw_)) return fmt::format("exited with status {}", code());
    const char* const name = sigabbrev_np(signal());
    if (name == nullptr) return fmt::format("was killed by signal {}", signal());
    return fmt::format("was killed by signal {} (SIG{})", signal(), name);
}

void exit_like(ExitStatus status) {
    if (status.signal() != 0) {
        prctl(PR_SET_DUMPABLE, 0);  // our core file would replace the other program's
        raise_with_default_action(status.signal());
    }
    std::exit(status.code());
}

}  // namespace holdfast
