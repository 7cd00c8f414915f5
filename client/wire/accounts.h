// The formats of a project's web site, and of the public lists of projects and releases.
#pragma once

#include <string_view>

#include "client/model/account.h"
#include "xml/reader.h"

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

// A whole document with that root, or the error that the site sent in its place.
OrRefusal<xml::Document> read_answer(std::string_view bytes, std::string_view root, const xml::Options& options);

// An http or https address with nothing in it that could end an attribute; else empty.
std::string web_address(std::string_view text);

}  // namespace holdfast
