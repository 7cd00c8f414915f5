// What is said to a project's scheduler, and what it answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/core/model/card.h"
#include "client/core/model/host.h"
#include "client/core/model/project.h"
#include "client/core/model/settings.h"
#include "client/core/model/task.h"

namespace holdfast {

struct WorkRequest {
    Seconds work{};
    double idle_instances = 0;
    Seconds delay{};  // until new work could start
};

// The protocol describes all cards of one resource by the best of them.
struct CardGroup {
    Card best;
    int count = 0;
    WorkRequest request;
    std::vector<std::string> pci_addresses;  // of those that have one
};

struct HeldTask {
    std::string name;
    std::size_t version = 0;  // an index into the request's versions
};

struct ReportedTask {
    std::string name;
    VersionKey version;
    Progress used;
    Outcome outcome;
    std::vector<FileSpec> uploaded;
};

// A task of any project, for a server that simulates the host's queue.
struct QueuedTask {
    std::string name;
    WallTime deadline;
    Seconds remaining{};
    Usage usage;
};

// The bytes moved in the period of the daily limit.
struct RecentTraffic {
    int days = 0;  // 0: there is no such period
    double up = 0;
    double down = 0;
};

// The preferences that the user keeps on a project's or an account manager's web site: global_prefs.xml.
struct WebPreferences {
    std::string source_project;
    std::string source_scheduler;
    std::string venue;  // this host's, at the source
    double mod_time = 0;
    std::string body;  // the other elements, as markup
};

struct SchedulerRequest {
    Project project;  // its rpc_seqno is this request's
    HostInfo host;
    Preferences preferences;
    bool allow_multiple_clients = false;
    double share_fraction = 1;  // this project's part of all resource shares
    double project_disk_bytes = 0;
    double client_disk_bytes = 0;
    WorkRequest cpu;
    std::vector<CardGroup> cards;
    std::vector<VersionSpec> versions;
    std::vector<HeldTask> held;  // every task that is not reported here
    std::vector<ReportedTask> reported;
    std::vector<File> sticky_files;
    Availability availability;
    NetStats net_stats;
    RecentTraffic traffic;
    WallTime now;
    double runnable_share_fraction = 1;   // its part among the projects that have a task to run
    double potential_share_fraction = 1;  // and among those that have one or could be asked for one
    double disk_share_bytes = 0;
    std::string user_cpid;                // the oldest cross-project identifier for this account's e-mail address
    std::optional<std::string> keywords;  // the account manager's, if there is one
    std::vector<QueuedTask> workload;     // if the project has asked for it
};

struct ServerMessage {
    std::string text;
    bool notice = false;
};

struct OfferedTask {
    TaskSpec spec;
    VersionKey version;
};

// What a reply leaves out is left unchanged. Names in it have not been checked.
struct SchedulerReply {
    bool project_is_down = false;
    bool key_refused = false;
    bool ended = false;
    bool non_cpu_intensive = false;
    bool strict_memory_bound = false;
    std::optional<Seconds> request_delay;
    std::optional<Seconds> next_contact_delay;
    std::vector<ServerMessage> messages;

    std::string master_url;
    std::string project_name;
    std::optional<std::string> symbol_store;
    std::optional<double> desired_disk_bytes;
    bool send_full_workload = false;
    std::optional<std::int64_t> host_id;
    std::optional<Account> account;  // the request's, with what the reply changes
    std::optional<ProjectPreferences> preferences;
    std::string code_sign_key;  // only a first key, or one signed by the key in the request
    std::vector<Resource> without_apps;
    std::optional<WebPreferences> web_preferences;
    std::optional<std::vector<Link>> links;
    std::optional<std::vector<Feed>> feeds;
    std::optional<std::vector<FileRef>> project_files;
    std::vector<Trickle> trickles;
    std::optional<std::vector<std::string>> trickle_urls;
    bool trickles_acknowledged = false;  // all that were in the request

    std::vector<FileSpec> files;
    std::vector<VersionSpec> versions;
    std::vector<OfferedTask> tasks;
    std::vector<std::string> acknowledged;
    std::vector<std::string> abort;
    std::vector<std::string> abort_if_not_started;
    std::vector<std::string> release_files;  // no longer sticky

    std::vector<std::string> problems;  // a sentence for each part that had to be left out
};

}  // namespace holdfast
