// holdfast-task: holds one task's card locks and, as its subreaper, outlives every process that the task starts.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <csignal>
#include <cstdio>
#include <exception>

#include "api/base/text.h"
#include "api/channel/messages.h"
#include "api/channel/shared_memory.h"
#include "api/channel/slot_files.h"
#include "api/os/clock.h"
#include "api/os/posix/error.h"
#include "client/adapters/supervision/linux/process_tree.h"
#include "client/adapters/supervision/linux/supervisor_protocol.h"
#include "client/adapters/supervision/task_exit.h"
#include "client/programs/supervisor/linux/card_lock.h"
#include "client/programs/supervisor/linux/task_exec.h"

namespace holdfast {
namespace {

using Kind = LinkMessage::Kind;

constexpr Seconds stuck_after(5);
constexpr Seconds stragglers_grace(2);  // for the `tee` that a script leaves behind
constexpr Seconds brokers_grace(2);     // to tell how the program ended, and to clear up
constexpr Seconds share_interval(0.2);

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
        Result<Program> program = start_program(plan_);
        if (!program) return send_message(link_, {Kind::failed, program.error().system_code, program.error().message});
        pid_ = program->pid;
        broker_pid_ = program->report.broker;
        broker_ = std::move(program->broker);
        send_message(link_, {Kind::started, pid_, to_text(program->report)});
        close_streams();
        while (reap()) {
            const std::optional<Seconds> pause = act();
            wait(try_wanted_share() ? pause : std::min(pause.value_or(share_interval), share_interval));
        }
        if (!slot_) return;
        locks_.clear();
        send_message(link_, {.kind = Kind::cpu, .text = std::to_string(children_cpu_seconds())});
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
            if (locks_.size() == index) locks_.emplace_back(claim.lock_file);
            const Result<bool> locked = locks_[index].take(wanted_share_.value_or(claim.share));
            if (!locked) return LinkMessage{Kind::unlockable, number, locked.error().message};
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
            for (CardLock& lock : locks_) lock.release();
            const Seconds waited = mono_now() - began;
            if (refusal->kind != Kind::busy || waited >= plan_.patience) {
                send_message(link_, *refusal);
                return false;
            }
            pause = std::clamp(waited / 4, Seconds(0.0002), Seconds(0.2));
        }
    }

    // Returns whether there is nothing more to take.
    bool try_wanted_share() {
        if (wanted_share_ && (locks_.empty() || locks_.front().take(*wanted_share_).value_or(true)))
            wanted_share_.reset();
        return !wanted_share_;
    }

    static double children_cpu_seconds() {
        rusage used{};
        getrusage(RUSAGE_CHILDREN, &used);
        return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
               static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    }

    // The program must see a closed pipe, and its reader the end of the output, as if we were not here.
    static void close_streams() {
        const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
        for (int fd = 0; fd < 3; ++fd) dup2(null.get(), fd);
    }

    // Returns whether any descendant is left. As the subreaper we inherit every orphan among them.
    bool reap() {
        for (;;) {
            int status = 0;
            const int pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
            if (pid <= 0) return pid == 0;
            if (WIFSTOPPED(status)) {
                if (pid == broker_pid_) kill(pid, SIGCONT);
            } else if (pid == broker_pid_) {
                broker_pid_ = 0;
                read_broker_reports();
                program_ended(SIGKILL);
            } else if (pid == pid_) {
                program_ended(status);
            }
        }
    }

    void read_broker_reports() {
        while (const std::optional<LinkMessage> report = broker_ ? receive_message(broker_) : std::nullopt) {
            report->kind == Kind::ended ? program_ended(report->number) : broker_.reset();
        }
    }

    void program_ended(int wait_status) {
        if (std::exchange(pid_, 0) == 0) return;
        record_.status = ExitStatus::from_raw(wait_status);
        send_message(link_, {Kind::ended, wait_status});
        kill_within(slot_ ? Seconds(0) : stragglers_grace);
    }

    // Does what is due, and returns how long nothing else will be.
    std::optional<Seconds> act() {
        if (!kill_at_) return std::nullopt;
        if (may_linger_ && pid_ > 0 && read_finish_status(".")) let_linger();
        const Seconds overdue = mono_now() - *kill_at_;
        if (overdue >= Seconds(0)) {
            if (pid_ > 0) kill(pid_, SIGKILL);
            for (const int pid : descendants_of(getpid())) {
                if (pid != broker_pid_ || overdue >= brokers_grace) kill(pid, SIGKILL);
            }
            if (overdue >= stuck_after && !std::exchange(told_stuck_, true)) send_message(link_, {Kind::stuck});
            return std::clamp(overdue / 4, Seconds(0.005), Seconds(60));
        }
        if (must_ask_ && pid_ > 0) must_ask_ = !ask_to_stop();
        return must_ask_ && pid_ > 0 ? std::min(-overdue, Seconds(0.05)) : -overdue;
    }

    // It has finished, and may still be writing its outputs. Its card need not wait for that.
    void let_linger() {
        may_linger_ = must_ask_ = false;
        kill_at_ = mono_now() + plan_.lingering;
        locks_.clear();
        thaw();
    }

    // A suspension or the throttle may have left it frozen.
    static void thaw() {
        for (const int pid : descendants_of(getpid())) kill(pid, SIGCONT);
    }

    // BOINC's library makes the lock file as it starts.
    bool reads_messages() const { return memory_ && (!plan_.plain || access(slot_file::lock, F_OK) == 0); }

    bool ask_to_stop() const {
        thaw();
        if (memory_ && reads_messages()) return memory_->send(Channel::control, control_message::wake_and_quit);
        kill(slot_ ? -pid_ : pid_, SIGTERM);
        return true;
    }

    void kill_within(Seconds delay) {
        const MonoTime time = mono_now() + delay;
        may_linger_ = false;
        kill_at_ = std::min(kill_at_.value_or(time), time);
    }

    void begin_shutdown() {
        if (kill_at_) return;
        must_ask_ = true;
        kill_within(plan_.grace);
        may_linger_ = static_cast<bool>(slot_);
    }

    void wait(std::optional<Seconds> limit) {
        pollfd sources[] = {{signals_.get(), POLLIN, 0}, {link_.get(), POLLIN, 0}, {broker_.get(), POLLIN, 0}};
        const auto nanos = std::chrono::ceil<std::chrono::nanoseconds>(limit.value_or(Seconds(0))).count();
        const timespec timeout{nanos / 1'000'000'000, nanos % 1'000'000'000};
        if (ppoll(sources, std::size(sources), limit ? &timeout : nullptr, nullptr) <= 0) return;
        read_signals();
        read_broker_reports();
        while (link_) {
            const std::optional<LinkMessage> command = receive_message(link_);
            if (!command) break;
            apply(*command);
        }
    }

    void read_signals() {
        signalfd_siginfo info{};
        while (read(signals_.get(), &info, sizeof info) == sizeof info) {
            const auto number = static_cast<int>(info.ssi_signo);
            if (slot_ && (number == SIGTERM || number == SIGINT || number == SIGHUP)) begin_shutdown();
            if (pid_ > 0 && info.ssi_code == SI_KERNEL) from_terminal_.set(number);
        }
    }

    void apply(const LinkMessage& command) {
        switch (command.kind) {
            case Kind::release: locks_.clear(); break;
            case Kind::share: wanted_share_ = command.number; break;
            case Kind::stop:
                if (pid_ > 0 && !reads_messages()) static_cast<void>(ask_to_stop());
                break;
            case Kind::kill: kill_within(Seconds(0)); break;
            case Kind::signal: forward_signal(command.number); break;
            case Kind::closed:
                link_.reset();
                record_.starter_gone = pid_ > 0;
                begin_shutdown();
                break;
            default: break;
        }
    }

    // What the terminal sent to our group has reached the program already. A change of size is the exception:
    // it must come again once the program's own terminal has the new size.
    void forward_signal(int number) {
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
    std::vector<CardLock> locks_;
    std::optional<Share> wanted_share_;
    std::optional<SharedMemory> memory_;
    int pid_ = 0;  // until it has been reaped
    int broker_pid_ = 0;
    Fd broker_;
    EndRecord record_;
    std::optional<MonoTime> kill_at_;
    bool must_ask_ = false;
    bool may_linger_ = false;
    bool told_stuck_ = false;
    std::bitset<NSIG> from_terminal_;
};

// Takes over the process: its signals, its children and its standard descriptors.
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

Result<std::string> read_plan(std::string_view descriptor) {
    const auto number = parse_integer(descriptor);
    if (!number) return fail("it needs the descriptor of a plan");
    return read_all(Fd(static_cast<int>(*number)));
}

}  // namespace
}  // namespace holdfast

int main(int argc, char** argv) try {
    using namespace holdfast;
    const Status status = read_plan(argc == 2 ? argv[1] : "").and_then(decode_plan).and_then(supervise);
    if (status) return 0;
    std::fprintf(stderr, "holdfast-task: %s.\nThis program is started by holdfastd and by holdfast run.\n",
                 status.error().message.c_str());
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "holdfast-task: %s\n", error.what());
    return 2;
}
