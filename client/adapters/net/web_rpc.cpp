#include "client/adapters/net/web_rpc.h"

#include <list>

#include "api/os/file_info.h"
#include "client/adapters/net/http.h"
#include "client/formats/protocol/account_manager.h"
#include "client/formats/protocol/accounts.h"
#include "client/formats/protocol/notice_feeds.h"

namespace holdfast {
namespace {

constexpr std::size_t max_answer_bytes = std::size_t{4} << 20;
constexpr long account_timeout_seconds = 60;
constexpr long gui_rpc_timeout_seconds = 20;  // boinccmd gives up after 30

class HttpWebRpc final : public WebRpc {
public:
    HttpWebRpc(Http& http, const Path& data_directory)
        : http_(http),
          list_path_(data_directory / "all_projects_list.xml"),
          ca_bundle_(data_directory / "ca-bundle.crt") {}

    void set_route(const Route& route) override { http_.set_route({route, ca_bundle_}); }
    Traffic take_traffic() override { return http_.take_traffic(); }

    void fetch_project_config(const std::string& url, Callback<OrRefusal<ProjectConfig>> done) override {
        // The answer says where the password goes, so it must not come over a weaker link than was asked for.
        ask({.url = url + "get_project_config.php", .secret = true, .limit_seconds = account_timeout_seconds},
            read_project_config, std::move(done));
    }

    void find_account(const AccountQuery& query, Callback<OrRefusal<std::string>> key) override {
        ask({.url = account_url(query), .secret = true, .limit_seconds = account_timeout_seconds}, read_account_key,
            std::move(key));
    }

    void ask_manager(const ManagerRequest& request, Callback<OrRefusal<ManagerReply>> done) override {
        ask({.url = request.manager.url + "rpc.php", .post = HttpBody{write_manager_request(request)}},
            read_manager_reply, std::move(done));
    }

    void fetch_feed(const std::string& url, Callback<Result<std::vector<Notice>>> done) override {
        start({.url = url, .secret = true}, [done = std::move(done)](const HttpReply& reply) {
            done(reply.error.empty() ? read_feed(reply.body) : fail("{}", reply.error));
        });
    }

    void fetch_project_list(const std::string& url, Callback<OrRefusal<std::vector<ListedProject>>> done) override {
        const auto read_and_keep = [this](std::string_view bytes) {
            auto list = read_project_list(bytes);
            if (list) (void)write_file(list_path_, bytes);  // a list that cannot be kept is fetched again
            return list;
        };
        ask({.url = url, .secret = true, .limit_seconds = gui_rpc_timeout_seconds}, read_and_keep, std::move(done));
    }

    void fetch_newer_version(const std::string& url, const std::string& platform,
                             Callback<OrRefusal<std::string>> done) override {
        ask(
            {.url = url, .limit_seconds = gui_rpc_timeout_seconds},
            [platform](std::string_view bytes) { return read_newer_version(bytes, platform); }, std::move(done));
    }

    std::optional<KeptList> kept_project_list() override {
        const Result<FileInfo> info = file_info(list_path_);
        if (!info) return std::nullopt;
        auto list = read_project_list(read_file(list_path_, max_answer_bytes).value_or(""));
        if (!list) return std::nullopt;
        return KeptList{std::move(*list), WallTime(std::chrono::floor<std::chrono::seconds>(info->modified))};
    }

private:
    void start(HttpRequest request, std::function<void(const HttpReply&)> done) {
        request.max_reply_bytes = max_answer_bytes;
        const auto place = calls_.emplace(calls_.end());
        *place = http_.start(std::move(request), [this, place, done = std::move(done)](const HttpReply& reply) {
            calls_.erase(place);
            done(reply);
        });
    }

    template <class T, class Read>
    void ask(HttpRequest request, Read read, Callback<OrRefusal<T>> done) {
        start(std::move(request), [read = std::move(read), done = std::move(done)](const HttpReply& reply) {
            if (reply.error.empty()) return done(read(reply.body));
            done(refuse(reply.bad_url ? refusal_code::invalid_url : refusal_code::unreachable, reply.error));
        });
    }

    Http& http_;
    Path list_path_;
    Path ca_bundle_;
    std::list<std::unique_ptr<HttpCall>> calls_;
};

}  // namespace

std::unique_ptr<WebRpc> make_web_rpc(Http& http, const Path& data_directory) {
    return std::make_unique<HttpWebRpc>(http, data_directory);
}

}  // namespace holdfast
