// The formats of a project's web site, and of the public lists of projects and releases.
#pragma once

#include <string_view>

#include "client/core/model/account.h"

namespace holdfast {

// What stands for a password with projects and account managers.
std::string password_hash(std::string_view password, std::string_view login);

// The address to GET. The query's own must be canonical.
std::string account_url(const AccountQuery& query);

OrRefusal<ProjectConfig> read_project_config(std::string_view bytes);
OrRefusal<std::string> read_account_key(std::string_view bytes);
OrRefusal<std::vector<ListedProject>> read_project_list(std::string_view bytes);

// The newest release for the platform, if it is newer than the one whose protocol we speak; else empty.
OrRefusal<std::string> read_newer_version(std::string_view bytes, std::string_view platform);

}  // namespace holdfast
