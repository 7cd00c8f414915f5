// QueueCap, of work_fetch.h.
#include <algorithm>

#include "client/core/policy/resource_usage.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {
namespace {

// Even a measured speed is a few per cent out.
constexpr double least_allowance = 1.08;

double allowance_for(const Snapshot& snapshot, const AppVersion& version) {
    return is_measured(snapshot, version) ? least_allowance : 1.25;
}

// A task whose length is only its project's estimate may be far shorter, and makes that much less room.
double credit_for(const Snapshot& snapshot, const AppVersion& version) {
    return is_measured(snapshot, version) ? 1 : 1 / safety_factor;
}

double instances_of(const Snapshot& snapshot, const AppVersion& version, const Flow& flow) {
    return flow.outlets.front().per_task * std::max(1, card_count(tuning_of(snapshot, version).usage));
}

}  // namespace

QueueCap::QueueCap(const Snapshot& snapshot, const Forecast& forecast, const Resource& resource, Seconds buffer)
    : snapshot_(snapshot), forecast_(forecast) {
    for (const Lane& lane : forecast.lanes) {
        if (lane.resource != resource) continue;
        devices_ += lane.instances;
        room_ += buffer.count() * lane.instances * lane.peak();
        for (const Lane::Remainder& remainder : lane.remainders)
            room_ -= remainder.time.count() * remainder.instances * lane.peak() * least_allowance;
    }
    for (const TaskId id : snapshot.queue.begun) {
        const Task& task = snapshot.task(id);
        const AppVersion& version = snapshot.version(task.version);
        if (version.spec.usage.resource != resource || tuning_of(snapshot, version).non_cpu_intensive) continue;
        const Device* card = likely_card(snapshot, task);
        const Seconds left = time_left(snapshot, task, card);
        const Seconds whole = std::min(progress_of(snapshot, task).elapsed + left,
                                       Seconds(task.spec.fpops_estimate * seconds_per_flop(snapshot, version, card)));
        // One that is about to end leaves no room behind.
        if (left > whole / 50)
            longest_ = std::max(longest_, whole.count() * wall_factor(snapshot, resource) * Lane{card}.peak() *
                                              credit_for(snapshot, version));
    }
    for (const auto& [id, flow] : forecast.flows) {
        const AppVersion& version = snapshot.version(id);
        if (version.spec.usage.resource != resource || flow.outlets.empty()) continue;
        const Backlog& backlog = snapshot.queue.backlogs.at(id);
        const double work = backlog.fpops * cost_of(version, flow);
        room_ -= work * instances_of(snapshot, version, flow) * allowance_for(snapshot, version);
        longest_ = std::max(longest_, work / backlog.tasks * credit_for(snapshot, version));
    }
}

double QueueCap::cost_of(const AppVersion& version, const Flow& flow) const {
    double sum = 0;
    for (const Outlet& outlet : flow.outlets) {
        const Lane& lane = forecast_.lanes[outlet.lane];
        sum += seconds_per_flop(snapshot_, version, lane.device) * lane.peak();
    }
    return sum / static_cast<double>(flow.outlets.size()) * wall_factor(snapshot_, version.spec.usage.resource);
}

double QueueCap::room_for(const AppVersion& version, const Flow& flow) const {
    const double cost = cost_of(version, flow);
    const double fpops = snapshot_.queue.typical_tasks.at(version.id).fpops;
    const double room = room_ + devices_ * std::max(longest_, fpops * cost);
    return room / (cost * instances_of(snapshot_, version, flow) * allowance_for(snapshot_, version)) - fpops;
}

}  // namespace holdfast
