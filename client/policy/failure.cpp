#include "client/policy/failure.h"

#include <algorithm>
#include <cmath>

#include "api/base/text.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;
using Kind = Ending::Kind;
using Action = Verdict::Action;
using How = ProcessEnd::How;

constexpr int most_attempts = 3;
constexpr int most_own_errors = 2;
constexpr int most_outages = 3;
constexpr int most_early_exits = 100;
constexpr std::size_t most_restarts_a_day = 10;

Ending read_exit(const ProcessEnd& end, bool on_cards) {
    if (end.temporary_exit) {
        const TemporaryExit& exit = *end.temporary_exit;
        Ending ending{Kind::early_exit, "asked to be restarted later", exit_code::too_many_exits, false, exit.delay};
        if (!exit.reason.empty()) ending.what += ": " + printable(exit.reason);
        // A well-made application turns a dead context into a temporary exit. It is a failure all the same.
        if (on_cards) ending.hint = hint_from_text(exit.reason);
        if (ending.hint.hint == Hint::driver || ending.hint.hint == Hint::unsuitable) ending.kind = Kind::error;
        return ending;
    }
    if (end.code == 0) return {Kind::early_exit, "exited with no finish file", exit_code::too_many_exits};
    return {Kind::error, fmt::format("exited with status {}", end.code), end.code, end.finish_status.has_value()};
}

std::string cause_of(const Ending& ending, const Circumstances& circumstances) {
    std::string cause = "the application " + ending.what;
    if (!contains(cause, ending.hint.line)) cause += fmt::format(" (\"{}\")", ending.hint.line);
    if (!circumstances.xid.empty()) cause += ", and the driver raised " + circumstances.xid;
    return cause;
}

class Judge {
public:
    Judge(const Ending& ending, const Circumstances& circumstances, Attempts attempts)
        : ending_(ending), known_(circumstances) {
        verdict_.cause = cause_of(ending, circumstances);
        verdict_.exit_status = ending.exit_status;
        verdict_.attempts = std::move(attempts);
    }

    Verdict decide() {
        if (ending_.kind == Kind::not_started) return not_started();
        if (!known_.probe) return ending_.kind == Kind::early_exit ? early_exit() : cpu_failure();
        if (known_.slept) return give(Action::restart, "restarted, and not counted, since the computer had slept");
        if (known_.probe->verdict == ProbeResult::Verdict::failed) return outage();
        if (ending_.hint.hint == Hint::out_of_memory && known_.sharers > 0) {
            return wait_out(Action::share_less, 5s, "fewer tasks will share the card");
        }
        if (known_.probe->verdict == ProbeResult::Verdict::occupied && ending_.kind != Kind::stall) {
            return wait_out(Action::await_card, 0s, "waits until the card is free: " + known_.probe->detail);
        }
        if (ending_.kind == Kind::early_exit) return early_exit();
        // A program that has just checkpointed on this card suits it, whatever it printed on the way.
        if (ending_.hint.hint == Hint::unsuitable && !known_.checkpointed) {
            return give(Action::bar_card, "this version will not be run on this card again");
        }
        return failure();
    }

private:
    Attempts& attempts() { return verdict_.attempts; }

    Verdict give(Action action, std::string response) {
        if (action != Action::report) ++attempts().restarts;
        verdict_.action = action;
        verdict_.response = std::move(response);
        return std::move(verdict_);
    }

    Verdict report(std::string response) { return give(Action::report, std::move(response)); }

    Verdict wait_out(Action action, Seconds delay, std::string response) {
        if (++attempts().early_exits_since > most_early_exits) {
            verdict_.exit_status = exit_code::too_many_exits;
            return report(fmt::format("reported, after {} exits with no checkpoint between them", most_early_exits));
        }
        verdict_.delay = delay;
        return give(action, std::move(response));
    }

    Verdict early_exit() {
        const Seconds delay = std::max(ending_.delay, Seconds(std::min(attempts().early_exits_since, 30)));
        return wait_out(Action::restart, delay, delay > 0s ? "restarts in " + describe(delay) : "restarted");
    }

    Verdict counted(Action action, std::string response) {
        auto& recent = attempts().recent_restarts;
        std::erase_if(recent, [&](WallTime time) { return std::chrono::abs(known_.now - time) > 24h; });
        if (recent.size() >= most_restarts_a_day) {
            return report(fmt::format("reported, after {} restarts in a day", most_restarts_a_day));
        }
        recent.push_back(known_.now);
        return give(action, std::move(response));
    }

    Verdict outage() {
        verdict_.cause += ", and the card then failed its test: " + known_.probe->detail;
        if (++attempts().outages_since >= most_outages) {
            return report(
                fmt::format("reported as the likely cause of {} outages in which it did not advance", most_outages));
        }
        return counted(Action::await_card, "keeps its checkpoint and waits for a card");
    }

    // Setting the slot up again finds a file that has gone missing, and a shortage of memory or processes may pass.
    Verdict not_started() {
        if (++attempts().failures_since >= most_attempts) return report("reported");
        verdict_.delay = 5s;
        return give(Action::restart, "tried again");
    }

    Verdict cpu_failure() { return ending_.kind == Kind::stall ? failure() : report("reported"); }

    Verdict failure() {
        const bool driver_suspected = ending_.hint.hint == Hint::driver || !known_.xid.empty();
        if (ending_.deliberate && !driver_suspected && ++attempts().own_errors >= most_own_errors) {
            return report("reported, as it did the same when tried again");
        }
        const int failures = ++attempts().failures_since;
        if (failures >= most_attempts) {
            return report(fmt::format("reported, after {} attempts that did not advance", most_attempts));
        }
        attempts().avoid = failures == most_attempts - 1 ? known_.card : DeviceId();
        return counted(Action::restart, known_.probe ? "restarted, as the card passed its test" : "restarted");
    }

    const Ending& ending_;
    const Circumstances& known_;
    Verdict verdict_;
};

}  // namespace

Ending read_ending(const ProcessEnd& end, Asked asked, bool on_cards) {
    if (end.how == How::card_busy) return {Kind::card_busy};
    if (end.how == How::not_started)
        return {Kind::not_started, "could not be started: " + end.detail, exit_code::not_started};

    // An empty finish file reads as status 0, so an exit code or a crash of its own still overrules it.
    const bool own_error =
        end.how == How::exited ? end.code != 0 : end.how == How::signalled && !end.killed_from_outside;
    if (end.finish_status == 0 && !own_error) return {Kind::success};

    Ending ending;
    if (asked == Asked::killed_for_stall) {
        ending = {Kind::stall, "stalled", exit_code::aborted_by_client};
    } else if (end.finish_status.value_or(0) != 0 && !own_error) {
        ending = {Kind::error, fmt::format("finished with status {}", *end.finish_status), *end.finish_status, true};
    } else if (asked == Asked::to_stop || end.client_gone || end.how == How::unknown) {
        return {Kind::stopped};
    } else if (end.how == How::exited) {
        ending = read_exit(end, on_cards);
    } else if (end.killed_from_outside) {
        return {Kind::early_exit, fmt::format("was killed by signal {}", end.code & 0x7f), exit_code::too_many_exits};
    } else {
        ending = {Kind::error, fmt::format("crashed with signal {}", end.code & 0x7f), end.code};
    }
    if (on_cards && ending.hint.hint == Hint::none) ending.hint = hint_from_text(end.stderr_tail);
    return ending;
}

Verdict judge(const Ending& ending, const Circumstances& circumstances, Attempts attempts) {
    return Judge(ending, circumstances, std::move(attempts)).decide();
}

void note_checkpoint(Attempts& attempts) {
    attempts.failures_since = attempts.outages_since = attempts.early_exits_since = attempts.own_errors = 0;
    attempts.avoid.clear();
}

Seconds hold_after(int failures_in_a_row) {
    if (failures_in_a_row < 3) return {};
    return std::min<Seconds>(1min * std::exp2(std::min(failures_in_a_row - 3, 30)), 1h);
}

}  // namespace holdfast
