// The handler reads one element a line.
#include "client/formats/protocol/upload_handler.h"

#include "api/base/text.h"
#include "client/formats/protocol/host_blocks.h"
#include "xml/reader.h"

namespace holdfast {

std::string write_size_query(std::string_view name) {
    xml::Writer out;
    out.open("data_server_request");
    write_client_version(out, "core_client_");
    out.text("get_file_size", name);
    return out.take();
}

std::string write_upload_head(const FileSpec& file, std::int64_t bytes, std::int64_t offset) {
    xml::Writer out;
    out.raw("<data_server_request>");  // the protocol never closes this, <file_upload> or <data>
    write_client_version(out, "core_client_");
    out.raw("<file_upload>");
    out.open("file_info");
    out.text("name", file.name);
    out.lines("xml_signature", file.upload_certificate);
    out.text("max_nbytes", fmt::format("{:.0f}", file.max_bytes));  // the certificate signs this spelling
    out.close();
    out.integer("nbytes", bytes);
    out.text("md5_cksum", file.md5);
    out.integer("offset", offset);
    out.raw("<data>");
    return out.take();
}

UploadReply read_upload_reply(std::string_view bytes) {
    using Verdict = UploadReply::Verdict;
    const auto document = xml::Document::parse(bytes, {.opaque = {"message"}});
    const xml::Element root = document ? document->top().child("data_server_reply") : xml::Element();
    const std::optional<std::int64_t> status = root.integer("status");
    if (!root.closed() || !status) return {Verdict::try_again, "the upload handler's reply is garbled or cut off"};
    if (*status == 0) return {Verdict::accepted, "", root.integer("file_size")};
    const std::string message = printable(root.text("message").substr(0, 500));
    return {*status == -1 ? Verdict::refused : Verdict::try_again,
            message.empty() ? fmt::format("the upload handler answered with status {}", *status)
                            : fmt::format("the upload handler says: {}", message)};
}

}  // namespace holdfast
