#include "client/programs/local_project/transfers.h"

#include <algorithm>
#include <cmath>

#include "api/base/text.h"
#include "api/os/file_info.h"
#include "api/os/lookup.h"
#include "client/formats/protocol/crypto.h"
#include "xml/reader.h"
#include "xml/writer.h"

namespace holdfast::local {
namespace {

constexpr std::size_t longest_head = 8192;
constexpr std::size_t most_unsynced_bytes = std::size_t{16} << 20;  // so that no fsync holds up the loop for long

enum class Verdict { refused = -1, accepted = 0, try_again = 1 };

// A range of another form may be ignored (RFC 9110, section 14.2).
std::optional<std::pair<std::int64_t, std::int64_t>> range_in(std::string_view header, std::int64_t size) {
    constexpr std::string_view unit = "bytes=";
    const auto ends = split(header.substr(std::min(header.size(), unit.size())), '-');
    if (!header.starts_with(unit) || ends.size() != 2) return std::nullopt;
    const auto first = parse_integer(ends[0]);
    const auto last = ends[1].empty() ? first ? std::max(*first, size) : first : parse_integer(ends[1]);
    if (!first || !last || *last < *first) return std::nullopt;
    return std::pair(*first, std::min(*last, size - 1));
}

http::Reply send_file(const Status& looked_up, const Path& path, std::string_view range_header) {
    if (!looked_up) return {.status = 503, .body = looked_up.error().message + '\n'};
    auto file = open_file(path, Open::read);
    if (!file)
        return {.status = file.error().kind == ErrorKind::not_found ? 404 : 503, .body = "The file is not here.\n"};
    const std::int64_t size = size_of(*file);
    http::Reply reply{.content_type = "application/octet-stream",
                      .headers = {{"Accept-Ranges", "bytes"}},
                      .part = {std::move(*file), 0, size}};
    const auto range = range_in(range_header, size);
    if (!range) return reply;
    const auto [first, last] = *range;
    if (first >= size) return {.status = 416, .headers = {{"Content-Range", fmt::format("bytes */{}", size)}}};
    reply.status = 206;
    reply.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", first, last, size);
    reply.part.offset = first;
    reply.part.bytes = last - first + 1;
    return reply;
}

http::Reply verdict(Verdict status, std::string_view message, std::optional<std::int64_t> size = {}) {
    xml::Writer out;
    out.open("data_server_reply");
    out.integer("status", static_cast<int>(status));
    if (!message.empty()) out.text("message", message);
    if (size) out.integer("file_size", *size);
    return {.content_type = "text/xml", .body = out.take()};
}

struct Destination {
    Path path;  // empty if nobody waits for the file
    double max_bytes = 0;
};

// Only a name that we gave out leads to a path.
Result<Destination> destination_of(Store& store, std::string_view name) {
    Destination destination;
    const Status read = store.transaction([&]() -> Status {
        const auto task = store.task(name.substr(0, name.rfind("_r")));
        if (!task || task->state != TaskState::sent) return {};
        const auto plan = read_job_plan(store.plan(task->job));
        if (!plan) return fail(plan);
        const std::vector<UnitOutput>& outputs = plan->units.at(task->unit).outputs;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            if (task->output_name(i) == name)
                destination = {store.upload_directory(task->job) / name, outputs[i].max_bytes};
        }
        return {};
    });
    if (!read) return fail(read);
    return destination;
}

xml::Element first_named(xml::Element within, std::string_view name) {
    for (const xml::Element child : within.children()) {
        if (const xml::Element found = child.name() == name ? child : first_named(child, name)) return found;
    }
    return {};
}

class UploadReader final : public http::BodyReader {
public:
    explicit UploadReader(Store& store) : store_(store) {}

    void take(std::string_view piece) override {
        if (reply_) return;
        if (file_) return write(piece);
        head_ += piece;
        const std::size_t mark = head_.find(data_mark);
        if (mark == std::string::npos && head_.size() < longest_head) return;
        reply_ = begin(mark <= longest_head ? mark : std::string::npos);
        if (!reply_) write(std::string_view(head_).substr(mark + data_mark.size()));
    }

    // The client may delete its copy once it has our answer, so the bytes are on the disk by then.
    http::Reply finish() override {
        if (!reply_ && !file_) reply_ = begin(std::string::npos);
        if (reply_) return std::move(*reply_);
        const Status synced = sync_path(path_).and_then([&] { return sync_path(path_.parent_path()); });
        if (!synced) return verdict(Verdict::try_again, synced.error().message);
        if (md5_ && bytes_left_ == 0) store_.upload_digests[path_] = {size_of(path_), md5_->finish()};
        return bytes_left_ > 0 ? verdict(Verdict::try_again, "The upload was cut off; send the rest.")
                               : verdict(Verdict::accepted, "");
    }

private:
    static constexpr std::string_view data_mark = "<data>\n";

    // Opens the file, or else gives the answer.
    std::optional<http::Reply> begin(std::size_t mark) {
        // An upload's head never closes its outer elements, so how they nest is the reader's guess.
        const auto head = xml::Document::parse(std::string_view(head_).substr(0, std::min(mark, longest_head)));
        const auto field = [&](std::string_view name) {
            return head ? first_named(head->top(), name) : xml::Element();
        };
        const xml::Element query = field("get_file_size");
        const auto destination = destination_of(store_, query ? query.text() : field("name").text());
        if (!destination) return verdict(Verdict::try_again, destination.error().message);
        path_ = destination->path;
        if (query) return verdict(Verdict::accepted, "", size_of(path_));

        const std::int64_t whole = field("nbytes").integer().value_or(-1);
        const std::int64_t offset = field("offset").integer().value_or(0);
        if (mark == std::string::npos || offset < 0 || whole < offset)
            return verdict(Verdict::try_again, "The request is neither a question about a size nor an upload.");
        // The task was withdrawn. A refusal would only make the client count a failure against the project.
        if (path_.empty()) return verdict(Verdict::accepted, "");
        if (destination->max_bytes > 0 && static_cast<double>(whole) > std::ceil(destination->max_bytes))
            return verdict(Verdict::refused, "The file is larger than its task allows.");
        if (offset > size_of(path_)) return verdict(Verdict::try_again, "The bytes before the offset are missing.");
        store_.upload_digests.erase(path_);
        if (offset == 0) md5_.emplace();
        auto file = open_file(path_, Open::write | Open::create, 0600);
        if (!file) return verdict(Verdict::try_again, file.error().message);
        if (const Status placed = truncate(*file, offset).and_then([&] { return seek(*file, offset); }); !placed)
            return verdict(Verdict::try_again, fmt::format("{}: {}", to_utf8(path_), placed.error().message));
        file_ = std::move(*file);
        bytes_left_ = whole - offset;
        return std::nullopt;
    }

    void write(std::string_view piece) {
        piece = piece.substr(0, bytes_left_);
        bytes_left_ -= std::ssize(piece);
        if (md5_) md5_->update(piece);
        Status written = write_all(file_, piece);
        unsynced_bytes_ += piece.size();
        if (written && unsynced_bytes_ > most_unsynced_bytes) {
            unsynced_bytes_ = 0;
            written = sync_path(path_);
        }
        if (!written)
            reply_ = verdict(Verdict::try_again, fmt::format("{}: {}", to_utf8(path_), written.error().message));
    }

    Store& store_;
    std::string head_;
    Path path_;
    Fd file_;
    std::int64_t bytes_left_ = 0;
    std::size_t unsynced_bytes_ = 0;
    std::optional<Md5> md5_;
    std::optional<http::Reply> reply_;  // once it is settled, the rest of the body is skipped
};

}  // namespace

http::Reply send_application(Store& store, std::string_view name, std::string_view version, std::string_view range) {
    Path path;
    const Status looked_up = store.transaction([&] {
        if (const auto build = store.build(name, parse_integer(version).value_or(-1))) {
            path = store.applications_directory() / build->file_name();
        }
        return Status();
    });
    return send_file(looked_up, path, range);
}

http::Reply send_input(Store& store, std::string_view job, std::string_view place, std::string_view range) {
    Path path;
    const Status looked_up = store.transaction([&] {
        const std::int64_t id = parse_integer(job).value_or(0);
        const std::int64_t index = parse_integer(place).value_or(-1);
        const std::vector<Input> inputs = store.inputs(id);
        if (index >= 0 && index < std::ssize(inputs)) path = store.work_directory(id) / inputs[index].file;
        return Status();
    });
    return send_file(looked_up, path, range);
}

std::unique_ptr<http::BodyReader> upload_reader(Store& store) {
    return std::make_unique<UploadReader>(store);
}

}  // namespace holdfast::local
