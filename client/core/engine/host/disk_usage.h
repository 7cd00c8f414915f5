// What the data directory really holds, with all that applications have unpacked there, and how much more the
// preferences allow. It also watches the free space, so that no task meets a full disk unnoticed.
#pragma once

#include "client/core/engine/host/host_description.h"
#include "client/core/engine/message_log.h"
#include "client/core/engine/services.h"
#include "client/core/engine/tasks/active_tasks.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {

struct DiskUsageDeps {
    EngineClock& clock_;
    const IndexedState& state_;
    const Settings& settings_;
    MessageLog& log_;
    const Slots& slots_;
    BoincFiles& boinc_files_;
    ActiveTasks& active_tasks_;
    HostDescription& host_description_;
};

class DiskUsage : private DiskUsageDeps {
public:
    explicit DiskUsage(const DiskUsageDeps& deps) : DiskUsageDeps(deps) {}

    double room() const { return room_; }  // the bytes that the preferences still allow
    void update_room(NextWake& next_wake);

    // The directory is measured on a thread.
    void measure_if_stale();  // never wakes the client for it
    void measure(Callback<DiskReport> done);
    DiskReport report() const;  // by the last measurement and the present settings

    // Whether a scheduler request may go out with the figures at hand. If not, a turn follows when it may.
    bool is_ready_for_request();

    // Kills what was writing when the disk filled, and has tasks measured when the free space shrinks.
    void check_free_space();
    void check_free_space_if_stale();  // for events that come anyway, such as a task's status
    void watch_free_space(bool downloading, NextWake& next_wake);
    DiskState fullness() const { return fullness_; }

private:
    void start_measuring();
    void take(DirectorySizes sizes);
    void check_run(ActiveTask& run, double free_bytes);

    DiskState fullness_ = DiskState::roomy;
    MonoTime checked_;
    Seconds check_gap_{};

    double room_ = 1;
    double file_bytes_ = 0;  // by the state's records, up to `newest_counted_`
    FileId newest_counted_{};
    MonoTime next_count_;

    double all_bytes_ = 0;
    double unlisted_bytes_ = 0;  // beyond the files and slots that the state knows
    std::map<ProjectId, double> project_bytes_;
    std::int64_t entries_ = 0;
    std::optional<MonoTime> measured_;
    bool measuring_ = false;
    bool request_waits_ = false;
    std::vector<Callback<DiskReport>> waiters_;
};

}  // namespace holdfast
