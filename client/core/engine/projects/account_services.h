// The engine's side of services.h.
#pragma once

#include "client/core/engine/projects/account_manager.h"

namespace holdfast {

struct AccountServicesDeps {
    EngineClock& clock_;
    IndexedState& state_;
    const Settings& settings_;
    MessageLog& log_;
    StateSaver& saver_;
    Machine& machine_;
    WebRpc& web_rpc_;
    BoincFiles& boinc_files_;
    const HostInfo& host_;
    DiskUsage& disk_usage_;
    const TaskHistory& history_;
    FileTransfers& transfers_;
    Commands& commands_;
    AccountManager& account_manager_;
    std::function<void()> reconfigure_;  // describes the host again, and passes on the settings
};

class AccountServices final : public Services, private AccountServicesDeps {
public:
    explicit AccountServices(const AccountServicesDeps& deps) : AccountServicesDeps(deps) {}

    void attach_first_project();  // that an administrator has named in project_init.xml
    void pass_on_route();
    void send_answers();

    void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) override;
    void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) override;
    void list_projects(Callback<OrRefusal<std::vector<ListedProject>>> done) override;
    void find_newer_version(Callback<OrRefusal<std::string>> version) override;
    void join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                      ManagerDone done) override;
    void synchronise_manager(ManagerDone done) override;
    Status leave_manager() override { return saver_.end_command(account_manager_.leave()); }

    const std::deque<Notice>& notices() const override { return log_.notices().all(); }
    const std::deque<RecentReport>& recent_reports() const override { return history_.recent_reports(); }
    ProjectInit project_init() const override;
    Proxy proxy() const override;
    void measure_disk(Callback<DiskReport> done) override { disk_usage_.measure(std::move(done)); }
    DiskReport last_disk_report() const override { return disk_usage_.report(); }

    Status command(FileId file, TransferCommand command) override;
    Status retry_network() override;
    Status set_proxy(const Proxy& proxy) override;
    Status set_language(const std::string& language) override;
    Status set_host_labels(const HostLabels& labels) override;
    void run_benchmarks() override;

private:
    using List = OrRefusal<std::vector<ListedProject>>;

    template <class T, class Value>
    void answer_soon(Callback<T> done, Value value) {
        answers_.emplace_back([done = std::move(done), value = T(std::move(value))] { done(value); });
        clock_.replan_now();
    }

    void refresh_list();

    std::vector<std::function<void()>> answers_;
    bool fetching_list_ = false;
    std::vector<Callback<List>> awaiting_list_;
    std::optional<std::pair<MonoTime, Refusal>> list_failure_;  // stands until that time
};

}  // namespace holdfast
