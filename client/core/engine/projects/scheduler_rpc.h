// Sends requests to projects' schedulers when there is work to ask for or something to report, and backs off.
#pragma once

#include "client/core/engine/host/disk_usage.h"
#include "client/core/engine/projects/master_url_change.h"
#include "client/core/engine/projects/reply_handler.h"
#include "client/core/policy/work_fetch/work_fetch.h"

namespace holdfast {

struct SchedulerRpcDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const TakeSnapshot& snapshot_;
    MessageLog& log_;
    StateSaver& saver_;
    Random& random_;
    Store& store_;
    Servers& servers_;
    Processes& processes_;
    ActiveTasks& active_tasks_;
    const DeviceHealth& device_health_;
    DiskUsage& disk_usage_;
    const TrafficMeter& traffic_;
    FileTransfers& transfers_;
    TaskLifecycle& lifecycle_;
    ReplyHandler& reply_handler_;
    MasterUrlChange& url_change_;
};

class SchedulerRpc final : private Processes::AppListener, private SchedulerRpcDeps {
public:
    explicit SchedulerRpc(const SchedulerRpcDeps& deps) : SchedulerRpcDeps(deps) { processes_.listen_to_apps(*this); }

    void step(const Forecast& forecast, NextWake& next_wake);

    // Drops the answer to a request that is under way.
    void cancel(ProjectId project) { rpcs_.erase(project); }

    // For a few minutes, an update goes out even while the user has network use suspended.
    void user_asked() { user_asked_until_ = clock_.now().mono + 5min; }

    bool is_contacting(ProjectId project) const { return rpcs_.contains(project); }

private:
    struct Rpc {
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
    std::optional<Rpc> end_rpc(ProjectId project, std::int64_t serial);
    void fetch_master(const Project& project, Seconds busy);
    void send_request(ProjectId id, Wants wanted);
    void replied(ProjectId id, const Rpc& rpc, SchedulerReply reply);
    void update_backoffs(Project& project, const Rpc& rpc, const std::map<VersionId, int>& received);
    // `busy`: for so long, its devices have work.
    void failed(ProjectId id, const std::string& cause, Seconds busy, MonoTime not_before = {});

    SchedulerRequest build_request(const Project& project, const Wants& wants) const;  // in request_builder.cpp
    void output_ready(TaskId id, const std::string& slot_name) override { lifecycle_.upload_early(id, slot_name); }

    // In trickles.cpp.
    void trickled(TaskId id, const std::string& body) override;
    void send_trickle_copies(const Project& project);
    void take_trickles(Project& project, const Rpc& rpc, const SchedulerReply& reply);
    void deliver_trickle(ProjectId project, const Trickle& trickle);

    MonoTime user_asked_until_;
    std::map<ProjectId, MonoTime> trickles_wait_until_;
    std::set<std::string> busy_recipients_;  // of copies of trickles
    std::map<ProjectId, Rpc> rpcs_;
    std::int64_t last_serial_ = 0;
};

}  // namespace holdfast
