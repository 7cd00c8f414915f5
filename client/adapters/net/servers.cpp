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

constexpr std::size_t max_master_page_bytes = std::size_t{4} << 20;
constexpr std::size_t max_scheduler_reply_bytes = std::size_t{64} << 20;

class HttpServers final : public Servers {
public:
    HttpServers(Loop& loop, Worker& worker, Http& http, Path data_directory)
        : worker_(worker),
          data_directory_(std::move(data_directory)),
          http_(http),
          trim_(Watch::timer(loop, release_free_memory)) {}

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
        transfers_[order.id] =
            start_download(http_, worker_, order, data_directory_, erasing_first(order.id, std::move(done)));
    }

    void upload(const Upload& order, Callback<TransferEnd> done) override {
        transfers_[order.id] =
            start_upload(http_, worker_, order, data_directory_, erasing_first(order.id, std::move(done)));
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

    Callback<TransferEnd> erasing_first(FileId id, Callback<TransferEnd> done) {
        return [this, id, done = std::move(done)](TransferEnd end) {
            transfers_.erase(id);
            done(std::move(end));
        };
    }

    Worker& worker_;
    Path data_directory_;
    Http& http_;
    std::list<std::unique_ptr<HttpCall>> calls_;
    std::map<FileId, std::shared_ptr<Transfer>> transfers_;
    // A large request or reply, and saving it, take several times its size. The allocator would keep those pages.
    Watch trim_;
};

}  // namespace

std::unique_ptr<Servers> make_servers(Loop& loop, Worker& worker, Http& http, const Path& data_directory) {
    return std::make_unique<HttpServers>(loop, worker, http, data_directory);
}

}  // namespace holdfast
