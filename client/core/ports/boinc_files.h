// What the engine needs of the files in the data directory that the stock client and other tools also read or write.
#pragma once

#include "client/core/model/account.h"
#include "client/core/model/scheduler_messages.h"
#include "client/core/model/state.h"
#include "client/core/ports/callback.h"

namespace holdfast {

struct DirectorySizes {
    double all = 0;
    std::map<std::string, double> projects;  // by the name of the directory
    std::map<int, double> slots;
    std::int64_t entries = 0;  // files and directories, by which the cost of measuring grows
};

// A file that is absent gives nothing, and one that is damaged an error.
class BoincFiles {
public:
    virtual ~BoincFiles() = default;

    // global_prefs.xml. Writing it is what changes the settings.
    virtual Result<std::optional<WebPreferences>> web_preferences() = 0;
    virtual Status keep(const WebPreferences& preferences) = 0;

    // acct_mgr_url.xml and acct_mgr_login.xml. A manager without an address removes them.
    virtual Result<std::optional<AccountManagerInfo>> manager() = 0;
    virtual Status keep(const AccountManagerInfo& manager) = 0;

    virtual Result<std::optional<ProjectInit>> project_init() = 0;

    virtual Status write_statistics(const Project& project) = 0;
    virtual Status log_job(const Project& project, const Task& task, Seconds estimate, WallTime now) = 0;

    // Removes its statistics, and project_init.xml if that would attach it again.
    virtual void forget(const std::string& project_url) = 0;

    // client_state.xml, for wallets and monitors. It holds no key, and no client takes it for its state.
    virtual Status write_summary(const State& state, const HostInfo& host, const std::vector<CardGroup>& cards,
                                 Now now) = 0;

    // Has a stock client that is started after a crash leave so many slots alone.
    virtual Status protect_slots(int count) = 0;

    virtual void measure(Callback<DirectorySizes> done) = 0;
};

}  // namespace holdfast
