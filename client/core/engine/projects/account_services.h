// The engine's side of Services.
#pragma once

#include "client/core/engine/host/state_summary.h"
#include "client/core/engine/projects/account_manager.h"
#include "client/core/engine/projects/notice_feeds.h"

namespace holdfast {

class AccountServices final : public Services {
public:
    // `reconfigure` describes the host again, and passes on the settings.
    AccountServices(Parts& parts, std::function<void()> reconfigure);

    void resume();  // reads what the stock client or an administrator has left in the data directory
    void pass_on_route();
    void step(NextWake& next_wake);

    void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) override;
    void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) override;
    void list_projects(Callback<OrRefusal<std::vector<ListedProject>>> done) override;
    void find_newer_version(Callback<OrRefusal<std::string>> version) override;
    void join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                      ManagerDone done) override;
    void synchronise_manager(ManagerDone done) override;
    Status leave_manager() override { return context_.saved(account_manager_.leave()); }

    const std::deque<Notice>& notices() const override { return context_.notices.all(); }
    const std::deque<ReportedLately>& reported_lately() const override { return context_.reported_lately; }
    ProjectInit project_init() const override;
    Proxy proxy() const override;
    void measure_disk(Callback<DiskReport> done) override { context_.disk_usage.measure(std::move(done)); }
    DiskReport last_disk_report() const override { return context_.disk_usage.report(); }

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
        context_.replan_now();
    }

    void refresh_list();

    Parts& parts_;
    Context& context_;
    std::function<void()> reconfigure_;
    AccountManager account_manager_{parts_};
    NoticeFeeds feeds_{context_};
    StateSummary summary_{context_};
    std::vector<std::function<void()>> answers_;
    bool fetching_list_ = false;
    std::vector<Callback<List>> awaiting_list_;
    std::optional<std::pair<MonoTime, Refusal>> list_failure_;  // stands until that time
};

}  // namespace holdfast
