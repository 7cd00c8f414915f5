#include "client/adapters/local_jobs/digest.h"

#include "api/os/file_info.h"
#include "client/adapters/slots/file_md5.h"

namespace holdfast::local {

Result<Digest> digest_of(const Path& path) {
    const auto file = open_file(path, Open::read);
    if (!file) return fail(file);
    const Result<std::string> md5 = file_md5(*file);
    if (!md5) return fail_system(md5.error(), "cannot read " + to_utf8(path));
    return Digest{size_of(*file), *md5};
}

}  // namespace holdfast::local
