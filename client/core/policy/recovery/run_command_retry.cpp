#include "client/core/policy/recovery/run_command_retry.h"

#include <fmt/core.h>

namespace holdfast {

Rerun judge_rerun(const FailedRun& run) {
    using Action = Rerun::Action;
    using Verdict = ProbeResult::Verdict;
    const Action otherwise = run.stalled ? Action::restart : Action::none;
    if (!run.probe) return {otherwise};
    const std::string said = fmt::format("it printed \"{}\"", run.hint.line);

    // A failing card produces every kind of error, so the program is not blamed until the card has passed.
    if (run.probe->verdict == Verdict::failed) return {Action::restart, "its card then failed a test"};
    if (run.hint.hint == Hint::unsuitable && !run.stalled) return {Action::other_card, said};
    if (run.xid) return {Action::restart, "the driver raised " + describe_xid(*run.xid)};
    if (run.hint.hint == Hint::driver) return {Action::restart, said};
    // With the card to itself it would only run out of memory again.
    if (run.hint.hint == Hint::out_of_memory && run.probe->verdict == Verdict::occupied) {
        return {Action::restart, "another program has filled its card"};
    }
    return {otherwise};
}

}  // namespace holdfast
