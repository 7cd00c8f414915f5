// The MD5 of a file of any size.
#pragma once

#include <atomic>

#include "api/os/files.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast {

// Another thread can stop it by setting `cancelled`.
inline Result<std::string> file_md5(const Fd& file, const std::atomic<bool>& cancelled = false) {
    Md5 md5;
    const Result<bool> whole = read_through(file, [&](std::string_view block) {
        md5.update(block);
        return !cancelled;
    });
    if (!whole) return fail_system(whole.error(), "cannot read the file");
    if (!*whole) return fail("it was cancelled");
    return md5.finish();
}

}  // namespace holdfast
