#include "client/task/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <csignal>

#include "api/channel/messages.h"
#include "api/channel/shared_memory.h"
#include "client/task/finish_mark.h"
#include "client/task/lock_directory.h"
#include "client/task/process_tree.h"
#include "client/task/program.h"
#include "client/task/share_lock.h"

namespace holdfast {
namespace {

using Kind = LinkMessage::Kind;

constexpr Seconds stuck_after(5);
constexpr Seconds stragglers_grace(2);  // for the `tee` that a script leaves behind

class Supervisor {
public:
    Supervisor(const SupervisorPlan& plan, Fd signals)
        : plan_(plan), link_(plan.link), slot_(plan.slot), signals_(std::move(signals)) {}

    void run() {
        if (!lock_cards()) return;
        if (slot_) {
            record_.stderr_offset = lseek(STDERR_FILENO, 0, SEEK_END);
            if (auto memory = SharedMemory::open(".")) memory_ = std::move(*memory);
        }
        const Result<int> pid = start_program(plan_);
        if (!pid) return send_message(link_, {Kind::failed, pid.error().system_code, pid.error().message});
        pid_ = *pid;
        send_message(link_, {Kind::started, pid_});
        let_go_of_streams();
        while (reap()) wait(act());
        if (!slot_) return;
        locks_.clear();
        wait(Seconds(0));
        // Should either fail, the next client finds that the end is unknown, and starts the task again.
        if (!link_) static_cast<void>(flush_finished(".", plan_.outputs));
        static_cast<void>(write_end_record(".", record_));
    }

private:
    // The report that says why not, if any claim cannot be met now.
    std::optional<LinkMessage> try_claims() {
        for (std::size_t index = 0; index < plan_.claims.size(); ++index) {
            const ShareToLock& claim = plan_.claims[index];
            const int number = static_cast<int>(index);
            if (locks_.size() == index) {
                Result<Fd> file = open_lock_file(claim.lock_file);
                if (!file) return LinkMessage{Kind::unlockable, number, file.error().message};
                locks_.push_back(std::move(*file));
            }
            const Result<bool> locked = lock_share(locks_[index], claim.share);
            if (!locked) {
                return LinkMessage{Kind::unlockable, number, claim.lock_file.native() + ": " + locked.error().message};
            }
            if (!*locked) return LinkMessage{Kind::busy, number};
        }
        return std::nullopt;
    }

    // The kernel cannot wait for "any so many bytes", so we try again: soon at first, since handover is brief.
    bool lock_cards() {
        const MonoTime began = mono_now();
        for (Seconds pause{};;) {
            wait(pause);
            if (kill_at_) {
                send_message(link_, {Kind::ended, SIGKILL});
                return false;
            }
            const std::optional<LinkMessage> refusal = try_claims();
            if (!refusal) return true;
            for (const Fd& file : locks_) unlock_share(file);
            const Seconds waited = mono_now() - began;
            if (refusal->kind != Kind::busy || waited >= plan_.patience) {
                send_message(link_, *refusal);
                return false;
            }
            pause = std::clamp(waited / 4, Seconds(0.0002), Seconds(0.2));
        }
    }

    // The program must see a closed pipe, and its reader the end of the output, as if we were not here.
    static void let_go_of_streams() {
        const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
        for (int fd = 0; fd < 3; ++fd) dup2(null.get(), fd);
    }

    // Returns whether any descendant is left. As the subreaper we inherit every orphan among them.
    bool reap() {
        for (;;) {
            int status = 0;
            const int pid = waitpid(-1, &status, WNOHANG | __WALL);
            if (pid <= 0) return pid == 0;
            if (pid != pid_) continue;
            pid_ = 0;
            record_.wait_status = status;
            send_message(link_, {Kind::ended, status});
            kill_within(slot_ ? Seconds(0) : stragglers_grace);
        }
    }

    // Does what is due, and returns how long nothing else will be.
    std::optional<Seconds> act() {
        if (!kill_at_) return std::nullopt;
        const Seconds overdue = mono_now() - *kill_at_;
        if (overdue >= Seconds(0)) {
            if (pid_ > 0) kill(pid_, SIGKILL);
            for (const int pid : descendants_of(getpid())) kill(pid, SIGKILL);
            if (overdue >= stuck_after && !std::exchange(told_stuck_, true)) send_message(link_, {Kind::stuck});
            return std::clamp(overdue / 4, Seconds(0.005), Seconds(60));
        }
        if (must_ask_ && pid_ > 0) must_ask_ = !ask_to_stop();
        return must_ask_ && pid_ > 0 ? std::min(-overdue, Seconds(0.05)) : -overdue;
    }

    bool ask_to_stop() const {
        for (const int pid : descendants_of(getpid())) kill(pid, SIGCONT);  // the throttle may have left it frozen
        if (memory_) return memory_->send(Channel::control, control_message::wake_and_quit);
        kill(pid_, SIGTERM);
        kill(pid_, SIGCONT);
        return true;
    }

    void kill_within(Seconds delay) {
        const MonoTime time = mono_now() + delay;
        kill_at_ = std::min(kill_at_.value_or(time), time);
    }

    void wind_down() {
        must_ask_ = true;
        kill_within(plan_.grace);
    }

    void wait(std::optional<Seconds> limit) {
        pollfd sources[] = {{signals_.get(), POLLIN, 0}, {link_.get(), POLLIN, 0}};
        const auto nanos = std::chrono::ceil<std::chrono::nanoseconds>(limit.value_or(Seconds(0))).count();
        const timespec timeout{nanos / 1'000'000'000, nanos % 1'000'000'000};
        if (ppoll(sources, std::size(sources), limit ? &timeout : nullptr, nullptr) <= 0) return;
        read_signals();
        while (link_) {
            const std::optional<LinkMessage> command = receive_message(link_);
            if (!command) break;
            obey(*command);
        }
    }

    void read_signals() {
        signalfd_siginfo info{};
        while (read(signals_.get(), &info, sizeof info) == sizeof info) {
            const auto number = static_cast<int>(info.ssi_signo);
            if (slot_ && (number == SIGTERM || number == SIGINT || number == SIGHUP)) wind_down();
            if (pid_ > 0 && info.ssi_code == SI_KERNEL) from_terminal_.set(number);
        }
    }

    void obey(const LinkMessage& command) {
        switch (command.kind) {
            case Kind::release: locks_.clear(); break;
            case Kind::kill: kill_within(Seconds(0)); break;
            case Kind::signal: pass_on(command.number); break;
            case Kind::closed:
                link_.reset();
                record_.starter_gone = pid_ > 0;
                wind_down();
                break;
            default: break;
        }
    }

    // What the terminal sent to our group has reached the program already. A change of size is the exception:
    // it must come again once the program's own terminal has the new size.
    void pass_on(int number) {
        if (pid_ <= 0 || number <= 0 || number >= NSIG) return;
        read_signals();
        const bool delivered = from_terminal_.test(number) && number != SIGWINCH && getpgid(pid_) == getpgrp();
        from_terminal_.reset(number);
        if (!delivered) kill(pid_, number);
    }

    const SupervisorPlan& plan_;
    Fd link_;
    Fd slot_;  // its lock tells a new client that we are still here
    Fd signals_;
    std::vector<Fd> locks_;
    std::optional<SharedMemory> memory_;
    int pid_ = 0;  // until it has been reaped
    EndRecord record_;
    std::optional<MonoTime> kill_at_;
    bool must_ask_ = false;
    bool told_stuck_ = false;
    std::bitset<NSIG> from_terminal_;
};

}  // namespace

Status supervise(const SupervisorPlan& plan) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    Fd signals(signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC));
    if (!signals) return fail_errno("cannot watch signals");
    if (fcntl(plan.link, F_SETFD, FD_CLOEXEC) != 0) return fail_errno("there is no link to its starter");
    if (plan.slot >= 0) fcntl(plan.slot, F_SETFD, FD_CLOEXEC);
    // Only now: an empty entry in LD_LIBRARY_PATH would have loaded a project's libraries into this process.
    if (plan.slot >= 0 && fchdir(plan.slot) != 0) return fail_errno("cannot enter the slot");
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return fail_errno("cannot adopt the task's orphans");
    Supervisor(plan, std::move(signals)).run();
    return {};
}

}  // namespace holdfast
