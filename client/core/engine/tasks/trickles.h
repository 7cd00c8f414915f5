// Trickles: what a running task and its project write to each other.
#pragma once

#include "client/core/engine/tasks/task_lifecycle.h"

namespace holdfast {

class Trickles final : private Processes::AppListener {
public:
    Trickles(Context& context, TaskLifecycle& lifecycle);

    void deliver(ProjectId project, const Trickle& trickle);

private:
    void trickled(TaskId id, const std::string& body) override;
    void output_ready(TaskId id, const std::string& slot_name) override;

    void send_copies(const Project& project);

    Context& context_;
    TaskLifecycle& lifecycle_;
    std::set<std::string> busy_recipients_;
};

}  // namespace holdfast
