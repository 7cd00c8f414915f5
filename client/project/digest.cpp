#include "client/project/digest.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/wire/crypto.h"

namespace holdfast::local {

Result<Digest> digest_of(const Path& path) {
    const auto file = open_file(path, O_RDONLY);
    if (!file) return fail(file);
    Md5 md5;
    std::string buffer(std::size_t{1} << 16, '\0');
    for (std::int64_t bytes = 0;;) {
        const ssize_t count = ::read(file->get(), buffer.data(), buffer.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return fail_errno("cannot read {}", path.native());
        if (count == 0) return Digest{bytes, md5.finish()};
        md5.update({buffer.data(), static_cast<std::size_t>(count)});
        bytes += count;
    }
}

}  // namespace holdfast::local
