#include "api/base/streaming.h"

#include <unistd.h>

#include <cerrno>

namespace holdfast {

bool read_through(const Fd& file, const std::function<bool(std::string_view)>& take) {
    std::string block(std::size_t{256} << 10, '\0');
    for (off_t offset = 0;;) {
        const ssize_t count = ::pread(file.get(), block.data(), block.size(), offset);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return count == 0;
        if (!take({block.data(), static_cast<std::size_t>(count)})) return false;
        offset += count;
    }
}

}  // namespace holdfast
