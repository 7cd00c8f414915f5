// Follows running applications through what they and their supervisors say, from the start to the handover and the end.
#pragma once

#include "client/core/engine/host/disk_full_guard.h"
#include "client/core/engine/tasks/exit_handler.h"

namespace holdfast {

struct ProcessEventsDeps {
    TurnClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    const HostInfo& host_;
    MessageLog& log_;
    Processes& processes_;
    ActiveTasks& active_tasks_;
    DiskFullGuard& disk_guard_;
    DeviceHealth& device_health_;
    const DriverResetTrials& trials_;
    ExitHandler& exit_handler_;
};

class ProcessEvents final : private Processes::Listener, private ProcessEventsDeps {
public:
    explicit ProcessEvents(const ProcessEventsDeps& deps);

    // Deals with processes that outstay a handover, an order or a kill.
    void step(NextWake& next_wake);

private:
    void process_started(TaskId id, int pid) override;
    void process_status(TaskId id, const AppStatus& status) override;
    void process_finishing(TaskId id) override;
    void process_wrote_finish_file(TaskId id) override;
    void process_opened_card(TaskId id) override;
    void process_lingering(TaskId id) override;
    void process_unresponsive(TaskId id) override;
    void process_ended(TaskId id, const ProcessEnd& end) override;
    void card_wanted(const DeviceId& card, bool wanted) override;

    bool has_handed_over(const ActiveTask& run) const;
    void take_back_cards(ActiveTask& run);
    void declare_stuck(ActiveTask& run);
};

}  // namespace holdfast
