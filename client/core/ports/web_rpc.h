// What the engine needs of web sites besides schedulers and file servers. Each call is one attempt.
#pragma once

#include "client/core/model/account.h"
#include "client/core/model/account_manager.h"
#include "client/core/model/notice.h"
#include "client/core/ports/callback.h"

namespace holdfast {

// How every request goes out, those of Servers too.
struct Route {
    Proxy proxy;
    std::string proxy_authentication;  // force_auth
    bool http_1_0 = false;
    std::string language;
};

struct KeptList {
    std::vector<ListedProject> projects;
    WallTime fetched;
};

class WebRpc {
public:
    virtual ~WebRpc() = default;

    virtual void set_route(const Route& route) = 0;
    virtual Traffic take_traffic() = 0;  // of all requests, since the last call; its day is not set

    // The addresses are canonical.
    virtual void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) = 0;
    virtual void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) = 0;
    virtual void ask_manager(const ManagerRequest& request, Callback<OrRefusal<ManagerReply>> done) = 0;

    virtual void fetch_feed(const std::string& url, Callback<Result<std::vector<Notice>>> done) = 0;

    // A manager waits for these two, so they give up soon. A list that arrives is kept.
    virtual void fetch_project_list(const std::string& url, Callback<OrRefusal<std::vector<ListedProject>>> done) = 0;
    virtual void fetch_newer_version(const std::string& url, const std::string& platform,
                                     Callback<OrRefusal<std::string>> done) = 0;
    virtual std::optional<KeptList> kept_project_list() = 0;
};

}  // namespace holdfast
