// What is said to an account manager, and what it answers.
#pragma once

#include "client/core/model/scheduler_messages.h"
#include "client/core/model/state.h"

namespace holdfast {

inline bool has_login(const AccountManagerInfo& manager) {
    return !manager.authenticator.empty() || (!manager.login.empty() && !manager.password_hash.empty());
}

struct ManagerRequest {
    struct Attached {
        Project project;
        Seconds not_started{};  // its work, as estimated
        Seconds in_progress{};
        double disk_bytes = 0;
        double disk_share_bytes = 0;
    };

    struct ListedTask {
        Task task;
        std::string project_url;
        VersionKey version;
        Progress progress;
        Seconds remaining{};
        bool running = false;
    };

    AccountManagerInfo manager;
    HostInfo host;
    std::vector<CardGroup> cards;
    Preferences preferences;
    std::optional<WebPreferences> web_preferences;
    RunMode mode = RunMode::automatic;
    Availability availability;
    std::vector<Attached> projects;
    NetStats net_stats;
    WallTime now;
    std::vector<ListedTask> tasks;  // if the manager has asked for them
};

// What the manager wants of one project.
struct Assignment {
    std::string url;
    bool url_is_signed = false;  // by the key in the same reply
    std::string authenticator;   // empty if the request had the right one
    bool detach = false;
    bool update = false;
    std::optional<bool> suspend;
    bool abort_not_started = false;
    bool no_new_work = false;
    bool detach_when_done = false;
    std::optional<double> share;
    std::vector<Resource> unwanted;
    double credit = 0;  // the user's there, as a dynamic manager estimates it
    double recent_credit = 0;
    Totals totals;  // as a dynamic manager last heard them, from which a project that is attached again counts on
};

struct ManagerReply {
    std::string name;
    std::string authenticator;
    std::string user_name;
    std::string signing_key;
    std::string opaque;
    std::string keywords;
    bool dynamic = false;
    bool no_project_notices = false;
    std::string team_name;
    bool send_all_tasks = false;
    bool send_active_tasks = false;

    std::optional<Seconds> repeat;
    std::vector<std::string> messages;
    std::optional<WebPreferences> web_preferences;
    std::optional<std::string> venue;
    std::optional<std::vector<Feed>> feeds;
    std::vector<Assignment> assignments;
};

}  // namespace holdfast
