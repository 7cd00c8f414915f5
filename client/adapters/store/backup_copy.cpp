#include "client/adapters/store/backup_copy.h"

#include <algorithm>

#include "api/os/clock.h"
#include "api/os/lookup.h"
#include "client/adapters/store/schema.h"

namespace holdfast {
namespace {

constexpr double bytes_per_second = 5000;

// Unused allowance adds up to a megabyte, so a small database is copied as soon as a burst of changes has ended.
constexpr Seconds max_allowance(200);
constexpr Seconds burst(3);

Status copy(const Path& database) {
    const Path part = backup_copy_of(database) += ".part";
    (void)remove_file(part);
    Status status = sql::copy_database(database, part);
    if (status) status = verify_database(part);
    if (status) status = sync_path(part);
    if (status) status = rename_path(part, backup_copy_of(database));
    if (!status) (void)remove_file(part);
    return status;
}

Seconds pause_for(const Path& database) {
    const std::int64_t bytes = std::max(size_of(database), size_of(Path(database) += "-wal"));
    return Seconds(static_cast<double>(bytes) / bytes_per_second);
}

}  // namespace

Path backup_copy_of(const Path& database) {
    return Path(database) += ".copy";
}

BackupCopy::BackupCopy(Path database)
    : database_(std::move(database)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void BackupCopy::changed() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(stale_, true)) wake_.notify_one();
}

void BackupCopy::run(const std::stop_token& stop) {
    MonoTime allowance_used_until = mono_now() - max_allowance;
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return stale_; })) {
        const MonoTime first = mono_now();
        allowance_used_until = std::max(allowance_used_until, first - max_allowance);
        const auto wait = [&] {
            return std::max(first + burst, allowance_used_until + pause_for(database_)) - mono_now();
        };
        while (!stop.stop_requested() && wait() > Seconds()) wake_.wait_for(lock, stop, wait(), [] { return false; });
        allowance_used_until += pause_for(database_);
        stale_ = false;
        lock.unlock();
        // After a failure the older copy stays. A disk that is full or failing is reported by the store itself.
        (void)copy(database_);
        lock.lock();
    }
}

}  // namespace holdfast
