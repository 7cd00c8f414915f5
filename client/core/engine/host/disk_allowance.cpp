#include "client/core/engine/host/disk_allowance.h"

#include "client/core/policy/disk_limits.h"

namespace holdfast {

using namespace std::chrono_literals;

// Files that are still to be downloaded count, since their room is as good as taken. New ones are added as they come.
// Those that have gone are noticed by a full count, which is seldom worth its time unless space is short.
void DiskAllowance::step(NextWake& next_wake) {
    const MonoTime now = context_.now().mono;
    const auto& files = context_.state().files;
    if (now >= next_count_ - (context_.disk_room <= 0 ? 59min : 0min)) {
        file_bytes_ = 0;
        newest_counted_ = {};
        next_count_ = now + 1h;
    }
    for (auto file = files.upper_bound(newest_counted_); file != files.end(); ++file) {
        file_bytes_ += file->second.spec.bytes;
        newest_counted_ = file->first;
    }
    double used = file_bytes_ + context_.disk_usage.unlisted_bytes();
    for (const TaskId id : context_.indexed.queue().begun) used += context_.task(id).disk_bytes;

    const DiskUse disk = context_.ports.slot_files.disk();
    context_.host.disk_bytes = disk.total_bytes;
    context_.host.disk_free_bytes = disk.free_bytes;
    const bool had_room = context_.disk_room > 0;
    context_.disk_room = disk_room(context_.settings.preferences, disk.total_bytes, disk.free_bytes, used);
    if (context_.disk_room > 0) return;
    next_wake.at(now + 1min);
    if (had_room && !context_.state().projects.empty())
        context_.log("The preferences allow no more disk space. No work is fetched, and new tasks start one at a time");
}

}  // namespace holdfast
