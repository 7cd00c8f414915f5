// Keeps in touch with the account manager.
#pragma once

#include "client/core/engine/parts.h"
#include "client/core/engine/services.h"
#include "client/core/model/account_manager.h"

namespace holdfast {

class AccountManager {
public:
    explicit AccountManager(Parts& parts) : parts_(parts), context_(parts.context) {}

    void resume();  // takes up a manager that the stock client's files name

    // An error means that nothing was asked, and `done` is not called.
    OrRefusal<void> join(const std::string& url, const std::string& login, const std::string& password_hash,
                         Services::ManagerDone done);
    OrRefusal<void> synchronise(Services::ManagerDone done);
    Status leave();

    void step(NextWake& next_wake);

private:
    bool is_starved() const;
    std::vector<ProjectId> finished_projects() const;
    void detach_finished(const std::map<ProjectId, int>& told);
    ManagerRequest compose(AccountManagerInfo manager) const;
    void ask(AccountManagerInfo manager, bool joining, Services::ManagerDone done);
    OrRefusal<std::vector<std::string>> take(AccountManagerInfo manager, ManagerReply reply);
    void failed(const Refusal& refusal);

    Parts& parts_;
    Context& context_;
    bool asking_ = false;
    MonoTime last_asked_;
    int departures_ = 0;  // a reply to a request from before the last one is dropped
    std::optional<MonoTime> starved_until_;
    int starved_requests_ = 0;
};

}  // namespace holdfast
