// Scheduler RPCs, master pages and file transfers in progress.
#include "client/adapters/net/servers.h"

#include <algorithm>
#include <list>
#include <map>

#include "api/os/this_process.h"
#include "client/adapters/net/transfer.h"
#include "client/formats/protocol/master_page.h"
#include "client/formats/protocol/scheduler.h"
#include "client/io/loop/loop.h"

namespace holdfast {
namespace {

using How = TransferEnd::How;

constexpr std::size_t max_master_page_bytes = std::size_t{4} << 20;
constexpr std::size_t max_scheduler_reply_bytes = std::size_t{64} << 20;

// A transfer that cannot start, and says so on the next turn of the loop.
class RefusedTransfer final : public Transfer {
public:
    RefusedTransfer(Loop& loop, TransferEnd end, Callback<TransferEnd> done)
        : timer_(Watch::timer(loop, [end = std::move(end), done = std::move(done)] { done(end); })) {
        timer_.fire_after(Seconds(0));
    }

    TransferProgress progress() const override { return {}; }

private:
    Watch timer_;
};

class HttpServers final : public Servers {
public:
    HttpServers(Loop& loop, Worker& worker, Http& http, Path data_directory)
        : loop_(loop), worker_(worker), data_directory_(std::move(data_directory)), http_(http) {}

    void configure(const Settings& settings) override {
        HttpLimits limits{.download_bytes_per_second = settings.preferences.max_bytes_sec_down,
                          .upload_bytes_per_second = settings.preferences.max_bytes_sec_up};
        // Zero would let a silent server hold a request for ever.
        if (settings.options.http_transfer_timeout > 0) limits.stall_seconds = settings.options.http_transfer_timeout;
        limits.stall_bytes_per_second = std::max(settings.options.http_transfer_timeout_bps, 1);
        http_.configure(limits);
    }

    void fetch_master(const std::string& url, Callback<Result<std::vector<std::string>>> done) override {
        ask({.url = url, .max_reply_bytes = max_master_page_bytes}, [done = std::move(done)](const HttpReply& reply) {
            done(reply.error.empty() ? read_master_page(reply.body) : fail("{}", reply.error));
        });
    }

    void contact(const std::string& url, const SchedulerRequest& request,
                 Callback<Result<SchedulerReply>> done) override {
        ask({.url = url,
             .post = HttpBody{write_scheduler_request(request)},
             .max_reply_bytes = max_scheduler_reply_bytes},
            [this, request, done = std::move(done)](HttpReply reply) {
                if (reply.body.size() > (std::size_t{1} << 20) || request.held.size() > 1000)
                    trim_.fire_after(Seconds(1));
                done(reply.error.empty() ? read_scheduler_reply(std::exchange(reply.body, {}), request)
                                         : fail("{}", reply.error));
            });
    }

    void download(const Download& order, Callback<TransferEnd> done) override {
        begin(start_download, order, std::move(done));
    }
    void upload(const Upload& order, Callback<TransferEnd> done) override {
        begin(start_upload, order, std::move(done));
    }

    void cancel(FileId transfer) override { transfers_.erase(transfer); }

    std::optional<TransferProgress> progress(FileId transfer) const override {
        const auto found = transfers_.find(transfer);
        return found == transfers_.end() ? std::nullopt : std::optional(found->second->progress());
    }

    MonoTime not_before(const std::string& url) const override { return http_.not_before(url); }

private:
    void ask(HttpRequest request, std::function<void(HttpReply)> done) {
        const auto place = calls_.emplace(calls_.end());
        *place = http_.start(std::move(request), [this, place, done = std::move(done)](HttpReply reply) {
            calls_.erase(place);
            done(std::move(reply));
        });
    }

    template <class Start, class DownloadOrUpload>
    void begin(Start start, const DownloadOrUpload& order, Callback<TransferEnd> done) {
        const auto ended = [this, id = order.id, done = std::move(done)](TransferEnd end) {
            transfers_.erase(id);
            done(std::move(end));
        };
        auto files = ProjectFiles::locate(data_directory_, order.project_directory, order.spec.name);
        transfers_[order.id] =
            files ? start(http_, worker_, order, std::move(*files), ended)
                  : std::make_shared<RefusedTransfer>(loop_, TransferEnd{How::refused, files.error().message}, ended);
    }

    Loop& loop_;
    Worker& worker_;
    Path data_directory_;
    Http& http_;
    std::list<std::unique_ptr<HttpCall>> calls_;
    std::map<FileId, std::shared_ptr<Transfer>> transfers_;
    // A large request or reply, and saving it, take several times its size. The allocator would keep those pages.
    Watch trim_ = Watch::timer(loop_, release_free_memory);
};

}  // namespace

std::unique_ptr<Servers> make_servers(Loop& loop, Worker& worker, Http& http, const Path& data_directory) {
    return std::make_unique<HttpServers>(loop, worker, http, data_directory);
}

}  // namespace holdfast
