// Services for testing faces: a test fills in the answers, and reads back what was asked.
#pragma once

#include <utility>

#include "client/core/engine/services.h"
#include "client/io/loop/loop.h"

namespace holdfast::test {

class FakeServices : public Services {
public:
    explicit FakeServices(Loop& loop) : loop_(loop) {}

    OrRefusal<ProjectConfig> config;
    OrRefusal<std::string> account_key = "secret-key";
    OrRefusal<std::vector<ListedProject>> listed;
    OrRefusal<std::string> newer_version;
    OrRefusal<std::vector<std::string>> manager_messages;
    std::deque<Notice> board;
    std::deque<RecentReport> reported;
    ProjectInit init;
    Proxy chosen_proxy;
    DiskReport disk;

    // "config URL", "look up URL LOGIN HASH", "create URL LOGIN HASH NAME CONSENT", "join URL LOGIN HASH", and so on.
    std::vector<std::string> asked;

    void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) override {
        answer("config " + url, done, config);
    }
    void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) override {
        const std::string who = fmt::format("{} {} {}", query.url, query.login, query.password_hash);
        answer(query.create ? fmt::format("create {} {} {}", who, query.user_name, query.consent_through)
                            : "look up " + who,
               key, account_key);
    }
    void list_projects(Callback<OrRefusal<std::vector<ListedProject>>> done) override { answer("list", done, listed); }
    void find_newer_version(Callback<OrRefusal<std::string>> done) override { answer("version", done, newer_version); }
    void join_manager(const std::string& url, const std::string& login, const std::string& password_hash,
                      ManagerDone done) override {
        answer(fmt::format("join {} {} {}", url, login, password_hash), done, manager_messages);
    }
    void synchronise_manager(ManagerDone done) override { answer("synchronise", done, manager_messages); }
    Status leave_manager() override { return note("leave"); }

    const std::deque<Notice>& notices() const override { return board; }
    const std::deque<RecentReport>& recent_reports() const override { return reported; }
    ProjectInit project_init() const override { return init; }
    Proxy proxy() const override { return chosen_proxy; }
    void measure_disk(Callback<DiskReport> done) override { answer("disk", done, disk); }
    DiskReport last_disk_report() const override { return disk; }

    Status command(FileId file, TransferCommand what) override {
        return note(
            fmt::format("transfer {} {}", static_cast<int>(file), what == TransferCommand::retry ? "retry" : "abort"));
    }
    Status retry_network() override { return note("retry network"); }
    Status set_proxy(const Proxy& proxy) override {
        chosen_proxy = proxy;
        return note("proxy");
    }
    Status set_language(const std::string& language) override { return note("language " + language); }
    Status set_host_labels(const HostLabels& labels) override { return note("labels " + labels.product_name); }
    void run_benchmarks() override { asked.emplace_back("benchmarks"); }

private:
    Status note(std::string text) {
        asked.push_back(std::move(text));
        return {};
    }

    template <class T>
    void answer(std::string question, const Callback<T>& done, const T& value) {
        asked.push_back(std::move(question));
        loop_.defer([done, value] { done(value); });
    }

    Loop& loop_;
};

}  // namespace holdfast::test
