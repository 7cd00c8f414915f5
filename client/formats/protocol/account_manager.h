// An account manager's request and reply, and the two files in which the stock client remembers it.
#pragma once

#include "client/core/model/account.h"
#include "client/core/model/account_manager.h"

namespace holdfast {

std::string write_manager_request(const ManagerRequest& request);
OrRefusal<ManagerReply> read_manager_reply(std::string_view bytes);

struct ManagerFiles {
    std::string url;    // acct_mgr_url.xml
    std::string login;  // acct_mgr_login.xml; empty if only the other is there
};

ManagerFiles write_manager_files(const AccountManagerInfo& manager);
Result<AccountManagerInfo> read_manager_files(const ManagerFiles& files);

}  // namespace holdfast
