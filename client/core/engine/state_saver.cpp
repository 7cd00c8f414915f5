#include "client/core/engine/state_saver.h"

namespace holdfast {

Status StateSaver::save(Survives survives) {
    if (state_.changes().empty() && survives == Survives::a_kill) return {};
    Status status = store_.commit(state_.all(), state_.changes(), survives, clock_.now());
    if (!status) {
        if (!failure_) {
            log_.write("Work is paused, because the state cannot be saved: " + status.error().message, Severity::error);
            clock_.replan_now();
        }
        failure_ = Reason{Why::storage_failing, {}, status.error().message};
        return status;
    }
    state_.clear_changes();
    if (std::exchange(failure_, std::nullopt)) {
        log_.write("The state can be saved again");
        clock_.replan_now();
    }
    return {};
}

Status StateSaver::end_command(const Status& applied) {
    clock_.replan_now();
    return applied ? save(Survives::a_power_cut) : applied;
}

void StateSaver::after_save(std::function<void()> action) {
    after_save_.push_back(std::move(action));
    clock_.replan_soon();
}

void StateSaver::save_turn(NextWake& next_wake) {
    if (save(after_save_.empty() && !failure_ ? Survives::a_kill : Survives::a_power_cut)) {
        for (const auto& action : std::exchange(after_save_, {})) action();
    } else {
        next_wake.at(clock_.now().mono + Seconds(10));
    }
}

}  // namespace holdfast
