#include "client/core/model/active_task.h"

#include <algorithm>
#include <cassert>

namespace holdfast {
namespace {

using Transition = std::pair<std::optional<Phase>, std::optional<Phase>>;
constexpr std::optional<Phase> no_record;

constexpr Transition legal_transitions[] = {
    {no_record, Phase::preparing},  // the plan starts it
    {no_record, Phase::stopping},   // an earlier client left it running
    {no_record, Phase::judging},    // it is given up between runs, and its stderr is to be collected

    {Phase::preparing, Phase::starting}, {Phase::preparing, no_record},  // the start is called off

    {Phase::starting, Phase::running},   {Phase::starting, Phase::stopping}, {Phase::starting, Phase::judging},

    {Phase::running, Phase::paused},     {Phase::running, Phase::stopping},  {Phase::running, Phase::finishing},
    {Phase::running, Phase::judging},

    {Phase::paused, Phase::running},     {Phase::paused, Phase::stopping},   {Phase::paused, Phase::judging},

    {Phase::stopping, Phase::stopping},   // a kill after a quit
    {Phase::stopping, Phase::finishing},  // it wrote its finish file first
    {Phase::stopping, Phase::judging},

    {Phase::finishing, Phase::running},   // it went on computing, so the handover is taken back
    {Phase::finishing, Phase::stopping},  // the same, after it was told to stop
    {Phase::finishing, Phase::judging},

    {Phase::judging, no_record},
};

}  // namespace

bool is_legal_transition(std::optional<Phase> from, std::optional<Phase> to) {
    return std::ranges::count(legal_transitions, Transition(from, to)) > 0;
}

CheckedPhase::CheckedPhase(Phase first) : phase_(first) {
    assert(is_legal_transition(no_record, first));
}

void CheckedPhase::change_to(Phase next) {
    assert(is_legal_transition(phase_, next));
    phase_ = next;
}

std::vector<DeviceId> ActiveTask::cards() const {
    std::vector<DeviceId> ids;
    ids.reserve(claims.size());
    for (const Claim& claim : claims) ids.push_back(claim.card);
    return ids;
}

bool share_a_card(const std::vector<Claim>& claims, const std::vector<Claim>& others) {
    return std::ranges::find_first_of(claims, others, {}, &Claim::card, &Claim::card) != claims.end();
}

}  // namespace holdfast
