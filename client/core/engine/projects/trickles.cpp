// The part of SchedulerRpc that passes on the trickle messages between a running task and its project.
#include "client/core/engine/projects/scheduler_rpc.h"

namespace holdfast {

void SchedulerRpc::deliver_trickle(ProjectId project, const Trickle& trickle) {
    const Task* task = state_.find_task(project, trickle.task);
    Status delivered = fail("it is not under way");
    if (task && task->slot && task->started) {
        delivered = processes_.deliver(
            task->id, *task->slot,
            {AppMessage::Kind::trickle, fmt::format("{:.0f}", unix_seconds(trickle.time)), trickle.body});
    }
    if (!delivered) {
        log_.write(project, fmt::format("Dropped a message for task {}: {}", trickle.task, delivered.error().message));
    }
}

void SchedulerRpc::trickled(TaskId id, const std::string& body) {
    constexpr std::size_t most_waiting_bytes = std::size_t{8} << 20;
    const Task& task = state_.task(id);
    Project& project = state_.edit(task.project);
    std::size_t bytes = body.size();
    for (const Trickle& waiting : project.trickles) bytes += waiting.body.size() + sizeof(Trickle);
    if (bytes > most_waiting_bytes) {
        return log_.write(
            project.id,
            fmt::format("Dropped a message from task {}: 8 MiB of them are waiting to be sent", task.spec.name),
            Severity::error);
    }
    project.trickles.push_back({task.spec.name, clock_.now().wall, body});
    (void)saver_.save(Survives::a_kill);  // after a failure it is kept for the next try
    clock_.replan_now();
    send_trickle_copies(project);
}

// As the stock client does: once, and only to a recipient that is not still busy with the last.
void SchedulerRpc::send_trickle_copies(const Project& project) {
    if (project.trickle_urls.empty() || snapshot_().network_stopped) return;
    SchedulerRequest request = build_request(project, {});
    request.project.trickles = {project.trickles.back()};
    for (ReportedTask& task : std::exchange(request.reported, {}))
        request.held.push_back({std::move(task.name), SIZE_MAX});
    for (const std::string& url : project.trickle_urls) {
        if (!busy_recipients_.insert(url).second) continue;
        servers_.contact(url, request, [this, url](const Result<SchedulerReply>&) { busy_recipients_.erase(url); });
    }
}

void SchedulerRpc::take_trickles(Project& project, const Rpc& rpc, const SchedulerReply& reply) {
    for (const Trickle& trickle : reply.trickles) deliver_trickle(project.id, trickle);
    if (rpc.trickles == 0) return;
    if (reply.trickles_acknowledged) {
        project.trickles.erase(project.trickles.begin(),
                               project.trickles.begin() + static_cast<std::ptrdiff_t>(rpc.trickles));
        trickles_wait_until_.erase(project.id);
    } else {
        // They go with every request, but after a refusal they cause none for a while.
        trickles_wait_until_[project.id] = clock_.now().mono + 4h;
    }
}

}  // namespace holdfast
