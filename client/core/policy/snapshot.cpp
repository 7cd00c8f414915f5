#include "client/core/policy/snapshot.h"

#include <algorithm>
#include <cmath>

namespace holdfast {
namespace {

bool is_queued(const Task& task) {
    return !task.suspended && (task.stage == Stage::downloading || task.stage == Stage::computing);
}

bool is_begun(const Task& task) {
    return task.stage == Stage::computing &&
           (task.started || !task.delay_cause.empty() || !task.spec.only_device.empty());
}

WallTime quarter_of(WallTime time) {
    return from_unix_seconds(std::floor(unix_seconds(time) / 900) * 900);
}

}  // namespace

void Queue::add(const Task& task) {
    if (TypicalTask& typical = typical_tasks[task.version]; task.id >= typical.task)
        typical = {task.id, task.received, task.spec.deadline - task.received, task.spec.fpops_estimate};
    if (task.suspended && task.stage <= Stage::computing) suspended.insert(task.id);
    if (!is_queued(task)) return;
    if (is_begun(task)) {
        begun.insert(task.id);
        return;
    }
    Backlog& backlog = backlogs[task.version];
    backlog.tasks += 1;
    backlog.fpops += task.spec.fpops_estimate;
    Backlog::Batch& batch = backlog.due[quarter_of(task.spec.deadline)];
    batch.tasks += 1;
    batch.fpops += task.spec.fpops_estimate;
    if (task.stage == Stage::computing) backlog.ready.emplace(task.spec.deadline, task.id);
}

void Queue::remove(const Task& task) {
    suspended.erase(task.id);
    if (!is_queued(task)) return;
    if (is_begun(task)) {
        begun.erase(task.id);
        return;
    }
    Backlog& backlog = backlogs.at(task.version);
    backlog.fpops = std::max(0.0, backlog.fpops - task.spec.fpops_estimate);
    backlog.ready.erase({task.spec.deadline, task.id});
    const auto batch = backlog.due.find(quarter_of(task.spec.deadline));
    batch->second.fpops = std::max(0.0, batch->second.fpops - task.spec.fpops_estimate);
    if (--batch->second.tasks == 0) backlog.due.erase(batch);
    if (--backlog.tasks == 0) backlogs.erase(task.version);
}

const Pairing& Snapshot::pairing(VersionId version, const DeviceId& device) const {
    static const Pairing blank;
    const auto found = state.pairings.find({version, device});
    return found == state.pairings.end() ? blank : found->second;
}

}  // namespace holdfast
