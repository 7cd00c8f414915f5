#include "client/adapters/local_jobs/digest.h"

#include <fcntl.h>

#include "api/os/files.h"
#include "api/os/posix/error.h"
#include "client/formats/protocol/crypto.h"

namespace holdfast::local {

Result<Digest> digest_of(const Path& path) {
    const auto file = open_file(path, Open::read);
    if (!file) return fail(file);
    Md5 md5;
    std::int64_t bytes = 0;
    const auto add = [&](std::string_view block) {
        md5.update(block);
        bytes += std::ssize(block);
        return true;
    };
    if (const auto read = read_through(*file, add); !read)
        return fail_system(read.error(), "cannot read " + to_utf8(path));
    return Digest{bytes, md5.finish()};
}

}  // namespace holdfast::local
