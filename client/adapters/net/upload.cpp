// An upload: check the file, ask how much the server has, and stream the rest from the disk.
#include <algorithm>
#include <atomic>
#include <variant>

#include "api/os/clock.h"
#include "client/adapters/net/transfer.h"
#include "client/adapters/slots/file_md5.h"
#include "client/formats/protocol/upload_handler.h"
#include "client/io/loop/worker.h"

namespace holdfast {
namespace {

using How = TransferEnd::How;
using Verdict = UploadReply::Verdict;

constexpr std::int64_t min_size_query_bytes = 8192;  // sending a smaller file costs less than get_file_size
constexpr std::size_t max_reply_bytes = 65536;

using Checked = std::variant<TransferEnd, OpenFile>;

// Runs on a worker thread. The file is lost if it is gone or changed, and not if it is only unreadable for now.
Checked open_and_check(const Path& data_directory, const Upload& order, const std::atomic<bool>& cancelled) {
    const FileSpec& spec = order.spec;
    const ProjectFiles files(data_directory, order.project_directory, spec.name);
    if (const Status named = files.check_names(); !named) return TransferEnd{How::refused, named.error().message};
    auto file = files.read(ProjectFiles::Copy::finished);
    if (!file) {
        using enum ErrorKind;
        const bool gone = is_one_of(file.error().kind, {not_found, not_a_directory, not_a_regular_file});
        return TransferEnd{gone ? How::lost : How::transient, file.error().message};
    }
    if (spec.bytes > 0 && spec.bytes != static_cast<double>(file->bytes)) {
        return TransferEnd{
            How::lost, fmt::format("the file now has {} bytes, but the task wrote {:.0f}", file->bytes, spec.bytes)};
    }
    if (spec.md5.empty()) return std::move(*file);
    const Result<std::string> md5 = file_md5(file->fd, cancelled);
    if (!md5) {
        const bool bad_sector = md5.error().kind == ErrorKind::io && order.failures >= 3;
        return TransferEnd{bad_sector ? How::lost : How::transient, md5.error().message};
    }
    if (*md5 != spec.md5) return TransferEnd{How::lost, "the file has changed since the task wrote it"};
    return std::move(*file);
}

class ActiveUpload final : public Transfer, public std::enable_shared_from_this<ActiveUpload> {
public:
    ActiveUpload(Http& http, Upload order, Callback<TransferEnd> done)
        : http_(http), order_(std::move(order)), done_(std::move(done)) {}
    ActiveUpload(const ActiveUpload&) = delete;
    ActiveUpload& operator=(const ActiveUpload&) = delete;
    ~ActiveUpload() override { *cancelled_ = true; }

    void start(Worker& worker, const Path& data_directory) {
        worker.run(
            order_.project_directory + "/" + order_.spec.name,
            [data_directory, order = order_, cancelled = cancelled_] {
                return open_and_check(data_directory, order, *cancelled);
            },
            [weak = weak_from_this()](Checked found) {
                if (const auto self = weak.lock()) self->checked(std::move(found));
            });
    }

    TransferProgress progress() const override {
        if (head_bytes_ == 0) return {.url = order_.url};
        return {offset_ + std::max(call_->bytes_sent() - head_bytes_, 0.0), call_->bytes_per_second(), offset_,
                mono_now() - began_, order_.url};
    }

private:
    void checked(Checked found) {
        if (auto* const failure = std::get_if<TransferEnd>(&found)) return end(std::move(*failure));
        file_ = std::move(std::get<OpenFile>(found));
        if (file_.bytes < min_size_query_bytes || order_.from_start) return send_from(0);
        post({write_size_query(order_.spec.name)}, &ActiveUpload::take_size);
    }

    void post(HttpBody body, void (ActiveUpload::*accepted)(const UploadReply&)) {
        const auto answered = [this, accepted](const HttpReply& http) {
            // A server may refuse and hang up before it has read everything, so look at the reply first.
            const UploadReply reply = read_upload_reply(http.body);
            if (reply.verdict == Verdict::refused) return end({How::refused, reply.message});
            if (!http.error.empty()) return end({How::transient, http.error});
            if (reply.verdict == Verdict::try_again) return end({How::transient, reply.message});
            (this->*accepted)(reply);
        };
        call_ = http_.start({.url = order_.url,
                             .post = std::move(body),
                             .limit = HttpRequest::Limit::upload,
                             .max_reply_bytes = max_reply_bytes},
                            answered);
    }

    void take_size(const UploadReply& reply) {
        // A size above 2 GiB comes back too small or negative. Sending bytes again does no harm.
        const std::int64_t held = std::max<std::int64_t>(reply.file_size.value_or(0), 0);
        if (held == file_.bytes) return succeed(reply);
        send_from(held < file_.bytes ? held : 0);  // more than all of it is some other file
    }

    void send_from(std::int64_t offset) {
        std::string head = write_upload_head(order_.spec, file_.bytes, offset);
        offset_ = static_cast<double>(offset);
        began_ = mono_now();
        head_bytes_ = static_cast<double>(head.size());
        post({std::move(head), &file_.fd, offset, file_.bytes}, &ActiveUpload::succeed);
    }

    void succeed(const UploadReply&) { end({How::done, "", static_cast<double>(file_.bytes)}); }

    void end(TransferEnd result) {
        const TransferProgress made = progress();
        result.moved_bytes = made.bytes - made.offset;
        result.elapsed = made.elapsed;
        const auto done = std::move(done_);
        done(std::move(result));
    }

    Http& http_;
    Upload order_;
    OpenFile file_;
    Callback<TransferEnd> done_;
    double offset_ = 0;
    MonoTime began_;
    double head_bytes_ = 0;  // 0 until the sending begins
    std::unique_ptr<HttpCall> call_;
    std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace

std::shared_ptr<Transfer> start_upload(Http& http, Worker& worker, const Upload& order, const Path& data_directory,
                                       Callback<TransferEnd> done) {
    const auto send = std::make_shared<ActiveUpload>(http, order, std::move(done));
    send->start(worker, data_directory);
    return send;
}

}  // namespace holdfast
