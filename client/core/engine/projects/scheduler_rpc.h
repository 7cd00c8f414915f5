// Talks to projects' schedulers: when there is something to ask or to report, and not while they should be left alone.
#pragma once

#include "client/core/engine/projects/master_url_change.h"
#include "client/core/engine/tasks/exit_handler.h"
#include "client/core/engine/tasks/trickles.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {

class SchedulerRpc {
public:
    SchedulerRpc(Context& context, DeviceHealth& device_health, TaskLifecycle& lifecycle, ExitHandler& exit_handler);

    void step(const Forecast& forecast, NextWake& next_wake);

    // Drops the answer to a request that is under way.
    void cancel(ProjectId project) { calls_.erase(project); }

    // For a few minutes, an update goes out even while the user has network use suspended.
    void user_asked();

    bool is_contacting(ProjectId project) const { return calls_.contains(project); }

private:
    struct Call {
        std::int64_t serial = 0;
        Wants wants;
        std::vector<TaskId> reported;
        bool update_wanted = false;
        std::size_t trickles = 0;
        MonoTime sent;
    };

    std::optional<MonoTime> due(const Project& project) const;
    bool is_free(const Project& project) const;
    bool is_time(const Project& project, std::optional<MonoTime> time, NextWake& next_wake) const;
    bool is_asking_for_work() const;
    std::optional<Call> end_call(ProjectId project, std::int64_t serial);
    void fetch_master(const Project& project, Seconds fed);
    void send_request(ProjectId id, Wants wanted);
    void replied(ProjectId id, const Call& call, SchedulerReply reply);
    void take_account(Project& project, const SchedulerReply& reply);
    void take_messages(const Project& project, const Call& call, const SchedulerReply& reply);
    void take_trickles(Project& project, const Call& call, const SchedulerReply& reply);
    void weigh_answer(Project& project, const Call& call, const std::map<VersionId, int>& received);
    // `fed`: for so long, its devices have work.
    void failed(ProjectId id, const std::string& cause, Seconds fed, MonoTime not_before = {});

    Context& context_;
    DeviceHealth& device_health_;
    TaskLifecycle& lifecycle_;
    ExitHandler& exit_handler_;
    Trickles trickles_{context_, lifecycle_};
    MasterUrlChange url_change_{context_, lifecycle_};
    MonoTime user_asked_until_;
    std::map<ProjectId, MonoTime> trickles_wait_until_;
    std::map<ProjectId, Call> calls_;
    std::int64_t last_serial_ = 0;
};

}  // namespace holdfast
