#include "client/policy/snapshot.h"

#include <algorithm>

namespace holdfast {
namespace {

bool is_queued(const Task& task) {
    return !task.suspended && (task.stage == Stage::downloading || task.stage == Stage::computing);
}

bool is_begun(const Task& task) {
    return task.stage == Stage::computing &&
           (task.started || !task.delay_cause.empty() || !task.spec.only_device.empty());
}

}  // namespace

void Queue::add(const Task& task) {
    if (!is_queued(task)) return;
    if (is_begun(task)) {
        begun.insert(task.id);
        return;
    }
    Backlog& backlog = backlogs[task.version];
    backlog.tasks += 1;
    backlog.fpops += task.spec.fpops_estimate;
    if (task.stage == Stage::computing) backlog.ready.emplace(task.spec.deadline, task.id);
}

void Queue::remove(const Task& task) {
    if (!is_queued(task)) return;
    if (is_begun(task)) {
        begun.erase(task.id);
        return;
    }
    Backlog& backlog = backlogs.at(task.version);
    backlog.fpops = std::max(0.0, backlog.fpops - task.spec.fpops_estimate);
    backlog.ready.erase({task.spec.deadline, task.id});
    if (--backlog.tasks == 0) backlogs.erase(task.version);
}

const Pairing& Snapshot::pairing(VersionId version, const DeviceId& device) const {
    static const Pairing blank;
    const auto found = state.pairings.find({version, device});
    return found == state.pairings.end() ? blank : found->second;
}

}  // namespace holdfast
