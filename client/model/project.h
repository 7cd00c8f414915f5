// A project to which this host is attached.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"
#include "api/base/time.h"
#include "client/model/ids.h"

namespace holdfast {

struct Account {
    std::int64_t user_id = 0;
    std::int64_t team_id = 0;
    std::string user_name;
    std::string team_name;
    std::string email_hash;
    std::string cross_project_id;
    double user_credit = 0;
    double user_recent_credit = 0;
    double host_credit = 0;
    double host_recent_credit = 0;
    WallTime user_created;
    WallTime host_created;
    std::string venue;
};

// Those for the host's venue.
struct ProjectPreferences {
    double resource_share = 100;
    std::vector<Resource> unwanted;  // no_cpu, no_cuda and the like
    std::string specific;            // the inside of <project_specific>, byte for byte
};

struct Backoff {
    int failures = 0;  // in a row
    MonoTime until;
};

// What is to happen to a project once its running tasks have gone.
enum class Leaving { no, reset, detach };

struct Project {
    ProjectId id{};
    std::string url;  // canonical
    std::string authenticator;
    std::string name;
    std::vector<std::string> schedulers;
    std::int64_t host_id = 0;
    std::int64_t rpc_seqno = 0;  // of the last request
    std::string code_sign_key;
    Account account;
    ProjectPreferences preferences;
    std::vector<Resource> without_apps;
    bool ended = false;

    bool suspended = false;
    bool no_new_work = false;
    bool update_wanted = false;  // by the user, or because it was just attached
    bool master_wanted = true;
    Leaving leaving = Leaving::no;

    Backoff contact;
    std::string contact_error;
    MonoTime server_delay_until;
    std::optional<MonoTime> next_contact;  // the server asked for one
    WallTime last_contact;
    std::map<Resource, Backoff> no_work;
    std::map<Resource, Backoff> no_other_work;  // it sent only more of what cannot be run now

    double recent_work = 0;  // in operations, fading with a half-life
    WallTime recent_work_time;

    const std::string& title() const { return name.empty() ? url : name; }
};

// "Example.org/test" gives "http://example.org/test/".
Result<std::string> canonical_url(std::string_view url);

// Ignores the scheme, a leading "www.", letter case and the final slash.
bool same_project(std::string_view url, std::string_view other);

// Its directory under projects/: "http://127.0.0.1:8000/test/" gives "127.0.0.1_8000_test".
std::string directory_name(std::string_view url);

}  // namespace holdfast
