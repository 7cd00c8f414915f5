#include "tests/differential/story.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "api/base/text.h"
#include "client/formats/protocol/crypto.h"
#include "tests/e2e/stock_client.h"
#include "xml/reader.h"

namespace holdfast::test {
namespace {

class Manager {
public:
    explicit Manager(const Path& directory) : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
        sockaddr_un address{.sun_family = AF_UNIX};
        (directory / "boinc_socket").native().copy(address.sun_path, sizeof address.sun_path - 1);
        if (::connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
            throw std::runtime_error("cannot connect to the client");
        const std::string nonce = xml::Document::parse(ask("auth1")).value().root().text("nonce");
        const std::string password(trim(slurp(directory / "gui_rpc_auth.cfg")));
        ask("auth2", "<nonce_hash>" + md5_hex(nonce + password) + "</nonce_hash>");
    }

    std::string ask(const std::string& operation, const std::string& arguments = "") const {
        const std::string body = arguments.empty() ? fmt::format("<{}/>", operation)
                                                   : fmt::format("<{0}>\n{1}\n</{0}>", operation, arguments);
        (void)write_all(socket_, fmt::format("<boinc_gui_rpc_request>\n{}\n</boinc_gui_rpc_request>\n\3", body));
        std::string reply;
        for (std::array<char, 4096> block{}; !reply.ends_with('\3');) {
            const ssize_t count = ::read(socket_.get(), block.data(), block.size());
            if (count <= 0) throw std::runtime_error("the client hung up on " + operation);
            reply.append(block.data(), static_cast<std::size_t>(count));
        }
        reply.pop_back();
        return reply;
    }

private:
    Fd socket_;
};

constexpr const char* account = R"(<scheduler_version>803</scheduler_version>
<dont_use_dcf/>
<send_full_workload/>
<userid>7</userid>
<teamid>3</teamid>
<user_name>Zoe</user_name>
<team_name>Rowers</team_name>
<email_hash>0123456789abcdef0123456789abcdef</email_hash>
<cross_project_id>aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa</cross_project_id>
<external_cpid>bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb</external_cpid>
<user_create_time>1500000000</user_create_time>
<host_create_time>1600000000</host_create_time>
<host_total_credit>567</host_total_credit>
<host_expavg_credit>8</host_expavg_credit>
<host_venue>home</host_venue>
<symstore>symbols</symstore>
<message priority="notice">Welcome</message>
<project_preferences>
<resource_share>200</resource_share>
<project_specific>
<colour>red</colour>
</project_specific>
</project_preferences>
<gui_urls>
<gui_url>
<name>Home</name>
<description>The front page</description>
<url>https://project.example/</url>
</gui_url>
</gui_urls>
)";

std::string manager_reply(const std::string& url) {
    const KeyPair key = generate_key_pair().value();
    return fmt::format(R"(<acct_mgr_reply>
<name>Pool</name>
<authenticator>manager-key</authenticator>
<user_name>Zoe at the pool</user_name>
<signing_key>
{}
</signing_key>
<dynamic/>
<opaque><host_id>5</host_id></opaque>
<user_keywords>
<yes>1</yes>
</user_keywords>
<global_preferences>
<mod_time>1000</mod_time>
<daily_xfer_period_days>30</daily_xfer_period_days>
<disk_max_used_gb>10</disk_max_used_gb>
</global_preferences>
<account>
<url>{}</url>
<url_signature>
{}
</url_signature>
<authenticator>account-key</authenticator>
</account>
</acct_mgr_reply>
)",
                       key.public_key, url, sign(md5_hex(url), key.private_key).value());
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
}

class Story {
public:
    Story(Teller teller, const FakeGpus& gpus) : client_(gpus.environment()) {
        project_.edit_replies(
            [this, assignment = manager_reply(project_.url())](const std::string& path, std::string& reply) {
                if (path == "/manager/rpc.php")
                    reply = assigns_ ? assignment
                                     : assignment.substr(0, assignment.find("<account>")) + "</acct_mgr_reply>\n";
                if (path == "/file_upload_handler" && !uploads_work_)
                    reply = "<data_server_reply>\n<status>1</status>\n<message>busy</message>\n</data_server_reply>\n";
                if (path != "/cgi") return;
                replace_all(reply, "<name>quick_in</name>", "<name>quick_in</name>\n<sticky/>");
                replace_all(reply, "<main_program/>\n</file_ref>\n</app_version>",
                            "<main_program/>\n</file_ref>\n<cmdline>--step-ms 100</cmdline>\n</app_version>");
                reply.insert(reply.rfind("</scheduler_reply>"), account);
            });
        project_.add({.app = "quick", .command_line = "--steps 30 --quick-finish", .resource = "CPU"});
        project_.add({.app = "long",
                      .command_line = "--card opencl --checkpoint-every 10 --steps 10000",
                      .plan_class = "opencl_nvidia"});
        if (teller == Teller::stock) {
            // Its PATH is this folder alone, and it names the system by lsb_release, which is a script.
            std::filesystem::create_directory(client_.directory() / "nothing");
            for (const char* tool : {"getopt", "cut", "tr"})
                std::filesystem::create_symlink(Path("/usr/bin") / tool, client_.directory() / "nothing" / tool);
            stock_.emplace(client_);
        } else {
            client_.set_options("<dont_contact_ref_site>1</dont_contact_ref_site><use_all_gpus>1</use_all_gpus>");
            client_.start({"--gui_rpc_unix_domain"});
        }
        manager_.emplace(client_.directory());
    }

    std::map<std::string, std::string> tell() {
        keep("acct_mgr_rpc",
             fmt::format("<url>{}manager/</url>\n<name>zoe</name>\n<password>secret</password>", project_.url()));
        await("its preferences", [&] { return contains(manager_->ask("get_global_prefs_working"), "/manager/"); });
        assigns_ = true;
        manager_->ask("acct_mgr_rpc", "<use_config_file/>");
        await("a report", [&] { return contains(manager_->ask("get_old_results"), "quick_0"); });
        uploads_work_ = false;
        project_.add({.app = "stuck", .command_line = "--steps 30 --quick-finish", .resource = "CPU"});
        keep("project_update", at_project_);
        await("a refused upload", [&] {
            const std::string transfers = manager_->ask("get_file_transfers");
            return contains(transfers, "stuck_0_out") && !contains(transfers, "<num_retries>0<");
        });
        keep("project_nomorework", at_project_);
        await("a last request", [&] { return last_request_after_update(); });
        await("a measured task", [&] { return has_measured_task(); });
        keep_views();
        keep_orders();
        keep_requests();
        const std::string port = project_.url().substr(project_.url().rfind(':') + 1, std::string::npos);
        for (auto& [name, text] : sent_) {
            replace_all(text, client_.directory().parent_path().native(), "DIR");
            replace_all(text, ':' + port, ":PORT/");
            replace_all(text, '_' + port.substr(0, port.size() - 1), "_PORT");
        }
        return sent_;
    }

private:
    void await(const std::string& what, const std::function<bool()>& condition) const {
        if (!eventually(condition))
            throw std::runtime_error("waited for " + what + ":\n" + (stock_ ? stock_->log() : client_.log()));
    }

    void keep(const std::string& operation, const std::string& arguments = "") {
        sent_[operation] = manager_->ask(operation, arguments);
    }

    bool last_request_after_update() {
        if (!requests_before_) {
            requests_before_ = project_.scheduler_requests().size();
            manager_->ask("project_update", at_project_);
        }
        const std::string status = manager_->ask("get_project_status");
        return project_.scheduler_requests().size() > *requests_before_ && contains(status, "<sched_rpc_pending>0<") &&
               !contains(status, "<scheduler_rpc_in_progress/>");
    }

    bool has_measured_task() const {
        const auto reply = xml::Document::parse(manager_->ask("get_results", "<active_only>1</active_only>")).value();
        const xml::Element task = reply.root().child("results").child("result").child("active_task");
        return task.real("working_set_size") > 0 && task.real("fraction_done") > 0 && task.real("elapsed_time") > 0;
    }

    void keep_views() {
        for (const char* view : {"exchange_versions",
                                 "get_state",
                                 "get_cc_status",
                                 "get_results",
                                 "get_old_results",
                                 "get_project_status",
                                 "get_simple_gui_info",
                                 "get_screensaver_tasks",
                                 "get_file_transfers",
                                 "get_host_info",
                                 "get_disk_usage",
                                 "get_statistics",
                                 "get_daily_xfer_history",
                                 "get_message_count",
                                 "get_global_prefs_working",
                                 "get_global_prefs_file",
                                 "get_global_prefs_override",
                                 "get_proxy_settings",
                                 "get_project_init_status",
                                 "acct_mgr_info",
                                 "acct_mgr_rpc_poll",
                                 "project_attach_poll"})
            keep(view);
        for (const char* list : {"get_messages", "get_notices", "get_notices_public"}) keep(list, "<seqno>0</seqno>");
        for (const auto& slot : std::filesystem::directory_iterator(client_.directory() / "slots")) {
            const Path file = slot.path() / "init_data.xml";
            if (exists(file) && contains(slurp(file), "long_0")) sent_["init_data.xml"] = slurp(file);
        }
        const std::size_t before = project_.posted("/manager/rpc.php").size();
        manager_->ask("acct_mgr_rpc", "<use_config_file/>");
        await("the manager's last request", [&] { return project_.posted("/manager/rpc.php").size() > before; });
    }

    void keep_orders() {
        const std::string task = at_project_ + "<name>stuck_0</name>";
        for (const char* order : {"suspend_result", "resume_result"}) keep(order, task);
        for (const char* order : {"project_detach_when_done", "project_dont_detach_when_done"})
            keep(order, at_project_);
        for (const char* order : {"set_run_mode", "set_gpu_mode", "set_network_mode"}) keep(order, "<auto/>");
        for (const char* order : {"read_global_prefs_override", "network_available"}) keep(order);
        keep("retry_file_transfer", at_project_ + "<filename>stuck_0_out</filename>");
    }

    void keep_requests() {
        const std::vector<std::string> requests = project_.scheduler_requests();
        sent_["first scheduler request"] = requests.front();
        sent_["last scheduler request"] = requests.at(requests_before_.value());
        for (const std::string& request : requests) {
            if (contains(request, "<result>")) sent_.try_emplace("report", request);
        }
        sent_["first manager request"] = project_.posted("/manager/rpc.php").front();
        sent_["last manager request"] = project_.posted("/manager/rpc.php").back();
    }

    std::atomic<bool> assigns_ = false;
    std::atomic<bool> uploads_work_ = true;
    TestProject project_;
    TestClient client_;
    std::optional<StockClient> stock_;
    std::optional<Manager> manager_;
    std::string at_project_ = "<project_url>" + project_.url() + "</project_url>\n";
    std::optional<std::size_t> requests_before_;
    std::map<std::string, std::string> sent_;
};

}  // namespace

std::map<std::string, std::string> tell_story(Teller teller, const FakeGpus& gpus) {
    return Story(teller, gpus).tell();
}

}  // namespace holdfast::test
