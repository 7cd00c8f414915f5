#include "client/programs/run/run.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "api/base/plural.h"
#include "api/os/clock.h"
#include "api/os/posix/error.h"
#include "client/adapters/devices/drivers.h"
#include "client/core/policy/recovery/run_restart.h"
#include "client/programs/run/attempt.h"
#include "client/programs/run/card_choice.h"
#include "client/programs/run/input_replay.h"

namespace holdfast {
namespace {

using namespace run;
using Kind = LinkMessage::Kind;

// As timeout, env and the shell use them.
constexpr int exit_stalled = 124;
constexpr int exit_own_failure = 125;
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

// An Xid names its card but not its process. One that the program outlived by this much was not its end.
constexpr Seconds xid_lasts(60);

int exited_with(int code) {
    return W_EXITCODE(code, 0);
}

int own_failure(const std::string& text) {
    say(text);
    return exited_with(exit_own_failure);
}

int cannot_run(const Error& error) {
    say(error.message + ".");
    if (error.kind == ErrorKind::none) return exited_with(exit_own_failure);
    return exited_with(error.kind == ErrorKind::not_found ? exit_not_found : exit_cannot_run);
}

bool was_told_to_end(int wait_status) {
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGPIPE;
}

// Otherwise a file of ours would take the number, and receive the program's output.
void fill_closed_streams() {
    for (int fd = 0; fd < 3; ++fd) {
        if (fcntl(fd, F_GETFD) < 0) Fd(open("/dev/null", O_RDWR)).release();
    }
}

// Its functions give a wait status.
class Guardian final : public Drivers::Listener {
public:
    Guardian(const RunRequest& request, const LockDirectory& locks)
        : request_(request),
          input_(request.command),
          drivers_(make_drivers(foreground_.loop())),
          finder_(foreground_, *drivers_, locks, request),
          on_cpu_(request.cpu) {
        drivers_->listen(*this);
        alarm_.confirm = [this] { return finder_.test(seat_.cards).verdict == ProbeResult::Verdict::failed; };
    }

    int run() {
        for (;;) {
            if (const Status seated = take_seat(); !seated) {
                say(seated.error().message);
                return last_status_.value_or(exited_with(exit_own_failure));
            }
            xid_.reset();
            alarm_.raised = false;
            const Result<Attempt> attempt = run_once();
            if (!attempt) return own_failure(attempt.error().message + ".");
            if (const std::optional<int> status = conclude(*attempt)) return *status;
            drivers_->watch(Watching::nothing);  // the watcher would keep a driver from being reloaded
        }
    }

private:
    void card_xid(const DeviceId& card, int xid) override {
        const XidKind kind = kind_of_xid(xid);
        const auto ours = std::find_if(seat_.cards.begin(), seat_.cards.end(), [&](auto& it) { return it.id == card; });
        if (ours == seat_.cards.end() || kind == XidKind::harmless) return;
        if (kind == XidKind::warning) return say(fmt::format("{} raised {}.", card_label(*ours), describe_xid(xid)));
        xid_ = xid;
        xid_time_ = mono_now();
        if (kind == XidKind::card) alarm_.raised = true;
    }
    void card_telemetry(const std::vector<Telemetry>&) override {}
    void cards_changed() override { finder_.cards_changed(); }

    Status take_seat() {
        seat_ = {};
        Result<Seat> seat = on_cpu_ ? cpu_seat(foreground_, *drivers_) : finder_.find();
        if (!seat && !on_cpu_ && request_.fallback_cpu) {
            say(seat.error().message + " Running with all GPUs hidden.");
            on_cpu_ = true;
            seat = cpu_seat(foreground_, *drivers_);
        }
        if (!seat) return fail(seat);
        seat_ = std::move(*seat);
        if (on_cpu_) return {};
        // The watcher answers only once it listens, so an Xid in the program's first moment is heard too.
        drivers_->watch(Watching::events);
        const auto listening = std::make_shared<bool>(false);
        drivers_->locate({}, [listening](const DeviceUse&) { *listening = true; });
        foreground_.wait([&] { return *listening; });
        return {};
    }

    Result<Attempt> run_once() {
        const bool may_restart = !request_.cpu || request_.stall_seconds > 0;
        const Result<std::map<int, int>> inputs = may_restart ? input_.begin_attempt() : std::map<int, int>();
        if (!inputs) return fail(inputs);
        Result<Attempt> attempt = make_attempt(foreground_, request_, seat_, *inputs, alarm_);
        input_.end_attempt();
        return attempt;
    }

    // Nothing if the program is to be started again.
    std::optional<int> conclude(const Attempt& attempt) {
        const LinkMessage& outcome = attempt.outcome;
        if (outcome.kind == Kind::busy && foreground_.asked_to_stop()) return W_EXITCODE(0, SIGTERM);
        if (outcome.kind == Kind::busy) return std::nullopt;
        if (outcome.kind == Kind::unlockable) return own_failure("The card cannot be locked: " + outcome.text + ".");
        if (outcome.kind == Kind::failed) return cannot_run({outcome.text, kind_of_errno(outcome.number)});
        if (attempt.output_loss) return own_failure(attempt.output_loss->message + ".");
        const int status = attempt.stalled && outcome.number != 0 ? exited_with(exit_stalled) : outcome.number;
        if (status == 0 || was_told_to_end(status) || foreground_.asked_to_stop()) return status;

        const Rerun rerun = judge_rerun(examine(attempt));
        if (rerun.action == Rerun::Action::none) return status;
        const std::string story = tell(attempt, rerun);
        if (const Status repeatable = input_.check_repeatable(); !repeatable) {
            say(fmt::format("{} It is not restarted, since {}. Give it a file.", story, repeatable.error().message));
            return status;
        }
        if (rerun.action == Rerun::Action::other_card) {
            say(fmt::format("{} It does not suit {}.", story, card_label(seat_.cards.back())));
            finder_.bar(seat_.cards);
        } else if (restarts_ < request_.retries) {
            say(fmt::format("{} Restart {} of {}.", story, ++restarts_, request_.retries));
        } else {
            say(fmt::format("{} Giving up after {}.", story, counted(restarts_, "restart")));
            return status;
        }
        last_status_ = status;
        return std::nullopt;
    }

    FailedRun examine(const Attempt& attempt) {
        FailedRun failed{.hint = hint_from_text(attempt.output_tail), .stalled = attempt.stalled};
        const MonoTime ended = mono_now();
        if (!on_cpu_) failed.probe = finder_.test(seat_.cards);
        if (attempt.card_died || ended - xid_time_ < xid_lasts) failed.xid = xid_;
        return failed;
    }

    std::string tell(const Attempt& attempt, const Rerun& rerun) const {
        std::string story = "The program " + describe_wait_status(attempt.outcome.number);
        if (attempt.card_died) story = "The program was ended after " + describe_xid(xid_.value_or(0));
        if (attempt.stalled) story = "The program printed nothing for " + describe(Seconds(request_.stall_seconds));
        return story + (rerun.evidence.empty() ? "." : ", and " + rerun.evidence + ".");
    }

    const RunRequest& request_;
    InputReplay input_;  // first, while every open descriptor is an inherited one
    Foreground foreground_;
    std::unique_ptr<Drivers> drivers_;
    CardFinder finder_;
    bool on_cpu_;
    Seat seat_;
    CardAlarm alarm_;
    std::optional<int> xid_;
    MonoTime xid_time_;
    int restarts_ = 0;
    std::optional<int> last_status_;
};

int guard(const RunRequest& request) try {
    if (request.command.empty()) return own_failure("There is no command to run.");
    if (const Status found = check_command(request.command.front()); !found) return cannot_run(found.error());
    const Result<LockDirectory> locks = request.cpu ? LockDirectory() : find_lock_directory();
    if (!locks) return own_failure(locks.error().message + ".");
    if (!locks->warning.empty()) say(locks->warning);
    return Guardian(request, *locks).run();
} catch (const Interrupted& interrupted) {
    return W_EXITCODE(0, interrupted.signal);
}

}  // namespace

int run_protected(const RunRequest& request) {
    fill_closed_streams();
    const int status = guard(request);
    return WIFSIGNALED(status) ? die_by(WTERMSIG(status)) : WEXITSTATUS(status);
}

}  // namespace holdfast
