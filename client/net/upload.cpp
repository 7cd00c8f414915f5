// An upload: ask how much the server has, and stream the rest from the disk.
#include "client/wire/upload.h"

#include <algorithm>

#include "client/net/transfer.h"

namespace holdfast {
namespace {

using How = TransferEnd::How;
using Verdict = UploadReply::Verdict;

constexpr std::int64_t worth_asking_bytes = 8192;  // a smaller file costs less than the question
constexpr std::size_t max_reply_bytes = 65536;

class Send final : public Transfer {
public:
    Send(Http& http, Upload order, OpenFile file, Done<TransferEnd> done)
        : http_(http), order_(std::move(order)), file_(std::move(file)), done_(std::move(done)) {
        if (file_.bytes < worth_asking_bytes) {
            send_from(0);
        } else {
            post({write_size_query(order_.spec.name)}, &Send::take_size);
        }
    }

    TransferProgress progress() const override {
        if (head_bytes_ == 0) return {.url = order_.url};
        return {offset_ + std::max(call_->bytes_sent() - head_bytes_, 0.0), call_->bytes_per_second(), offset_,
                mono_now() - began_, order_.url};
    }

private:
    void post(HttpBody body, void (Send::*accepted)(const UploadReply&)) {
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
        post({std::move(head), file_.fd.get(), offset, file_.bytes}, &Send::succeed);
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
    Done<TransferEnd> done_;
    double offset_ = 0;
    MonoTime began_;
    double head_bytes_ = 0;  // 0 while asking for the size
    std::unique_ptr<HttpCall> call_;
};

}  // namespace

Result<std::shared_ptr<Transfer>> start_upload(Http& http, const Upload& order, const ProjectFiles& files,
                                               Done<TransferEnd> done) {
    auto file = files.read(ProjectFiles::Copy::finished);
    if (!file) return fail(file);
    if (order.spec.bytes > 0 && order.spec.bytes != static_cast<double>(file->bytes)) {
        return Failure(
            Error{fmt::format("the file now has {} bytes, but the task wrote {:.0f}", file->bytes, order.spec.bytes),
                  EINVAL});
    }
    return std::make_shared<Send>(http, order, std::move(*file), std::move(done));
}

}  // namespace holdfast
