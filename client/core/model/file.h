// A file in a project's directory.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"
#include "api/base/time.h"
#include "client/core/model/ids.h"

namespace holdfast {

// As the server describes it.
struct FileSpec {
    std::string name;
    std::vector<std::string> download_urls;
    std::vector<std::string> upload_urls;
    bool download_gzipped = false;  // the URLs give it compressed; size, MD5 and signature are of the unpacked file
    double bytes = 0;               // 0: unknown. For an output, filled in when the task ends, as is md5
    double max_bytes = 0;           // 0: no limit
    std::string md5;
    std::string signature;           // hex text, ends trimmed
    std::string upload_certificate;  // likewise
    bool executable = false;
    bool sticky = false;
    bool gzip_when_done = false;
    Seconds sticky_lifetime{};  // from this description; 0: for good

    bool operator==(const FileSpec&) const = default;
};

enum class FileState { absent, present, to_upload, uploaded, failed };

struct File {
    FileId id{};
    ProjectId project{};
    FileSpec spec;
    FileState state = FileState::absent;
    bool signature_checked = false;
    bool own = false;    // app_info.xml has named it, so it is the user's, and is never removed or replaced
    int error_code = 0;  // BOINC's, when failed
    std::string error;   // of the last attempt
    int failures = 0;    // in a row
    int damaged_copies = 0;
    MonoTime retry_at;
    WallTime first_tried;
    std::optional<MonoTime> sticky_until;
    Seconds transfer_time{};       // of the attempts so far
    double transferred_bytes = 0;  // at the end of the last attempt; not stored
};

// How a version or a task uses a file.
struct FileRef {
    std::string file_name;
    std::string open_name;  // empty: the file's own name
    bool main_program = false;
    bool copy = false;
    bool optional = false;

    const std::string& slot_name() const { return open_name.empty() ? file_name : open_name; }
    bool operator==(const FileRef&) const = default;
};

// Refuses a name that could lead out of the directory in which it is used.
Status check_file_name(std::string_view name);

}  // namespace holdfast
