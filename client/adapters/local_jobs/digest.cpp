#include "client/adapters/local_jobs/digest.h"

#include <fcntl.h>

#include "api/base/streaming.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast::local {

Result<Digest> digest_of(const Path& path) {
    const auto file = open_file(path, O_RDONLY);
    if (!file) return fail(file);
    Md5 md5;
    std::int64_t bytes = 0;
    const auto add = [&](std::string_view block) {
        md5.update(block);
        bytes += std::ssize(block);
        return true;
    };
    if (!read_through(*file, add)) return fail_errno("cannot read {}", path.native());
    return Digest{bytes, md5.finish()};
}

}  // namespace holdfast::local
