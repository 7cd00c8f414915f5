// The commands and views that concern accounts, notices and the network. Control has those that concern work.
#pragma once

#include <deque>
#include <map>

#include "client/core/model/account.h"
#include "client/core/model/notice.h"
#include "client/core/model/state.h"
#include "client/core/ports/callback.h"

namespace holdfast {

struct RecentReport {
    std::string project_url;
    std::string task;
    std::string app;
    int exit_status = 0;
    Progress used;
    WallTime ended;
    WallTime acknowledged;
};

struct DiskReport {
    double total_bytes = 0;
    double free_bytes = 0;
    double allowed_bytes = 0;                   // for the client and all projects, by the preferences
    double client_bytes = 0;                    // what belongs to no project
    std::map<ProjectId, double> project_bytes;  // with their tasks' slots
    std::map<ProjectId, double> share_bytes;    // each project's part of what is allowed
};

enum class TransferCommand { retry, abort };

// The state has the rest: Project::links, credit_history, totals and management, and ClientRecord::manager and traffic.
// A `done` may be called after its caller has gone, so it must own what it touches.
class Services {
public:
    virtual ~Services() = default;

    // These ask a web site at once, even while the network is suspended.
    virtual void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) = 0;
    virtual void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) = 0;

    // Fetched on request only, and kept for two weeks. Under no_info_fetch, only a kept list is given.
    virtual void list_projects(Callback<OrRefusal<std::vector<ListedProject>>> done) = 0;
    // The newest release at client_version_check_url if it is newer than the protocol that we speak; else empty.
    virtual void find_newer_version(Callback<OrRefusal<std::string>> version) = 0;

    // Each gives the manager's messages. Its projects stay attached after leaving it.
    using ManagerDone = Callback<OrRefusal<std::vector<std::string>>>;
    virtual void join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                              ManagerDone done) = 0;
    virtual void synchronise_manager(ManagerDone done) = 0;
    virtual Status leave_manager() = 0;

    virtual const std::deque<Notice>& notices() const = 0;               // by number
    virtual const std::deque<RecentReport>& recent_reports() const = 0;  // the latest 2,000, oldest first
    virtual ProjectInit project_init() const = 0;
    virtual Proxy proxy() const = 0;  // the manager's or cc_config.xml's
    virtual void measure_disk(Callback<DiskReport> done) = 0;
    virtual DiskReport last_disk_report() const = 0;

    // A command that succeeds has been saved. Aborting a transfer fails the tasks that need it.
    virtual Status command(FileId file, TransferCommand command) = 0;
    virtual Status retry_network() = 0;  // ends every back-off that failures began
    virtual Status set_proxy(const Proxy& proxy) = 0;
    virtual Status set_language(const std::string& language) = 0;  // "de_DE"; sent to web sites
    virtual Status set_host_labels(const HostLabels& labels) = 0;
    virtual void run_benchmarks() = 0;
};

}  // namespace holdfast
