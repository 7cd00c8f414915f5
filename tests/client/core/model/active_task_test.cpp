#include "client/core/model/active_task.h"

#include <gtest/gtest.h>

#include <set>

namespace holdfast {
namespace {

using enum Phase;
using MaybePhase = std::optional<Phase>;

constexpr MaybePhase all_phases[]{std::nullopt, preparing, starting, running, paused, stopping, finishing, judging};

std::set<MaybePhase> phases_after(MaybePhase from) {
    std::set<MaybePhase> next;
    for (const MaybePhase to : all_phases) {
        if (is_legal_transition(from, to)) next.insert(to);
    }
    return next;
}

TEST(ActiveTaskPhases, OnlyTheseFollowEachPhase) {
    using Set = std::set<MaybePhase>;
    EXPECT_EQ(phases_after(std::nullopt), (Set{preparing, stopping, judging}));
    EXPECT_EQ(phases_after(preparing), (Set{starting, std::nullopt}));
    EXPECT_EQ(phases_after(starting), (Set{running, stopping, judging}));
    EXPECT_EQ(phases_after(running), (Set{paused, stopping, finishing, judging}));
    EXPECT_EQ(phases_after(paused), (Set{running, stopping, judging}));
    EXPECT_EQ(phases_after(stopping), (Set{stopping, finishing, judging}));
    EXPECT_EQ(phases_after(finishing), (Set{running, stopping, judging}));
    EXPECT_EQ(phases_after(judging), (Set{std::nullopt}));
}

// A process can die at any moment, and no record that had one may go before its exit has been judged.
TEST(ActiveTaskPhases, EveryProcessEndsInAJudgement) {
    for (const Phase phase : {starting, running, paused, stopping, finishing}) {
        EXPECT_TRUE(is_legal_transition(phase, judging));
        EXPECT_FALSE(is_legal_transition(phase, std::nullopt));
    }
}

TEST(ActiveTaskPhasesDeathTest, AnIllegalChangeIsCaught) {
    static_assert(!std::is_assignable_v<CheckedPhase&, Phase>);
    ActiveTask run;
    run.phase.change_to(starting);
    EXPECT_TRUE(run.phase == starting);
    EXPECT_DEATH(run.phase.change_to(paused), "is_legal_transition");
    EXPECT_DEATH(run.phase = CheckedPhase(running), "is_legal_transition");
}

TEST(ActiveTaskPhases, TimeCountsOnlyWhileItRunsUnthrottled) {
    ActiveTask run{.progress = {.elapsed = Seconds(100)}};
    const MonoTime later = run.since + Seconds(5);
    run.phase.change_to(starting);
    EXPECT_EQ(run.elapsed(later), Seconds(100));
    run.phase.change_to(running);
    EXPECT_EQ(run.elapsed(later), Seconds(105));
    run.throttled = true;
    EXPECT_EQ(run.elapsed(later), Seconds(100));
}

}  // namespace
}  // namespace holdfast
