// The protocol of a project's upload handler.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "client/core/model/file.h"

namespace holdfast {

// Asks how much of a file the server already has.
std::string write_size_query(std::string_view name);

// The file's bytes from `offset` on follow this at once, and nothing follows them.
std::string write_upload_head(const FileSpec& file, std::int64_t bytes, std::int64_t offset);

struct UploadReply {
    enum class Verdict { accepted, try_again, refused };

    Verdict verdict = Verdict::try_again;
    std::string message;
    std::optional<std::int64_t> file_size;
};

// Whatever is not a whole reply means try_again.
UploadReply read_upload_reply(std::string_view bytes);

}  // namespace holdfast
