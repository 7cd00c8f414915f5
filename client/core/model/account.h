// What a project's web site says about itself and about accounts, and the public list of projects.
#pragma once

#include <string>
#include <vector>

#include "api/base/result.h"

namespace holdfast {

// BOINC's numbers, which front ends turn into their own words.
namespace refusal_code {
inline constexpr int other = -1;
inline constexpr int unreadable = -112;
inline constexpr int unreachable = -113;
inline constexpr int not_found = -136;
inline constexpr int project_down = -183;
inline constexpr int invalid_url = -189;
inline constexpr int busy = -199;
inline constexpr int in_progress = -204;
inline constexpr int bad_password = -206;
inline constexpr int consent_needed = -242;
}  // namespace refusal_code

struct Refusal {
    int code = refusal_code::other;
    std::string message;  // never empty; it may be the site's own text
};

template <class T>
using OrRefusal = tl::expected<T, Refusal>;

inline tl::unexpected<Refusal> refuse(int code, std::string message) {
    return tl::unexpected(Refusal{code, std::move(message)});
}

struct ProjectConfig {
    struct Platform {
        std::string name;
        std::string plan_class;
    };

    std::string name;
    std::string master_url;    // the address to attach; empty if the site does not say
    std::string accounts_url;  // where accounts are looked up and made; likewise
    int min_password_length = 0;
    bool uses_user_name = false;  // to log in, in place of an e-mail address
    bool uses_ldap = false;
    bool is_account_manager = false;
    bool closed_to_new_accounts = false;
    bool new_accounts_on_web_only = false;
    std::string terms_of_use;  // to be shown before an account is made
    bool terms_are_html = false;
    std::vector<Platform> platforms;
};

struct AccountQuery {
    std::string url;  // ProjectConfig::accounts_url if there is one, else the project's
    std::string login;
    std::string
        password_hash;  // from password_hash in client/formats/protocol/accounts.h; for LDAP, the password itself
    bool ldap = false;

    bool create = false;  // the rest is for a new account
    std::string user_name;
    std::string team_name;
    std::string invitation_code;
    std::string consent_through;  // the program in which the user accepted the terms of use; empty if they did not
};

// All of it is foreign text, and the description may hold HTML.
struct ListedProject {
    bool is_account_manager = false;
    std::string name;
    std::string url;
    std::string web_url;
    std::string general_area;
    std::string specific_area;
    std::string summary;
    std::string description;
    std::string home;
    std::vector<std::string> platforms;  // "x86_64-pc-linux-gnu", or with a plan class, "x86_64-pc-linux-gnu[cuda]"
};

// project_init.xml, with which a package or an administrator names a first project.
struct ProjectInit {
    std::string url;
    std::string name;
    std::string account_key;
};

}  // namespace holdfast
