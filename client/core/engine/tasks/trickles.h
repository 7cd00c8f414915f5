// Passes on what a running task and its project send each other: trickle messages, and intermediate uploads.
#pragma once

#include "client/core/engine/projects/request_builder.h"
#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

struct TricklesDeps {
    TurnClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    StateSaver& saver_;
    Servers& servers_;
    Processes& processes_;
    TaskLifecycle& lifecycle_;
    const RequestBuilder& request_builder_;
};

class Trickles final : private Processes::AppListener, private TricklesDeps {
public:
    explicit Trickles(const TricklesDeps& deps);

    void deliver(ProjectId project, const Trickle& trickle);

private:
    void trickled(TaskId id, const std::string& body) override;
    void output_ready(TaskId id, const std::string& slot_name) override;

    void send_copies(const Project& project);

    std::set<std::string> busy_recipients_;
};

}  // namespace holdfast
