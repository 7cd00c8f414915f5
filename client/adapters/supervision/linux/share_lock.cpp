// Shares of a card as byte-range locks.
#include "client/adapters/supervision/device_locks.h"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "api/os/posix/error.h"

namespace holdfast {
namespace {

struct Range {
    Share begin = 0;
    Share end = 0;
};

// Locks of the open file description, unlike POSIX's, survive when the process closes the file elsewhere.
struct flock request(short type, Range range) {
    return {.l_type = type, .l_whence = SEEK_SET, .l_start = range.begin, .l_len = range.end - range.begin};
}

// In rising order. The kernel names any one lock in a range, so both sides of it are searched again.
std::vector<Range> free_ranges(const Fd& file) {
    std::vector<Range> found;
    std::vector<Range> unknown{{0, whole_card}};
    while (!unknown.empty()) {
        const Range range = unknown.back();
        unknown.pop_back();
        if (range.begin >= range.end) continue;
        struct flock other = request(F_WRLCK, range);
        if (fcntl(file.get(), F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK) {
            found.push_back(range);
            continue;
        }
        if (other.l_len != 0) unknown.push_back({other.l_start + other.l_len, range.end});
        unknown.push_back({range.begin, other.l_start});
    }
    return found;
}

Share total(const std::vector<Range>& ranges) {
    Share sum = 0;
    for (const Range& range : ranges) sum += range.end - range.begin;
    return sum;
}

}  // namespace

Result<bool> lock_share(const Fd& file, Share share) {
    const std::vector<Range> ranges = free_ranges(file);
    if (total(ranges) < share) return false;
    Share end = 0;
    for (const Range& range : ranges) {
        if (share == 0) break;
        const Share piece = std::min(share, range.end - range.begin);
        struct flock wanted = request(F_WRLCK, {range.begin, range.begin + piece});
        if (fcntl(file.get(), F_OFD_SETLK, &wanted) != 0) {
            const int code = errno;
            if (code == EAGAIN || code == EACCES) return false;
            return fail_system(code, "cannot lock it");
        }
        share -= piece;
        end = range.begin + piece;
    }
    struct flock rest = request(F_UNLCK, {end, end + whole_card});
    fcntl(file.get(), F_OFD_SETLK, &rest);
    return true;
}

void unlock_share(const Fd& file) {
    struct flock all = request(F_UNLCK, {0, whole_card});
    fcntl(file.get(), F_OFD_SETLK, &all);
}

Share free_share(const Fd& file) {
    return total(free_ranges(file));
}

}  // namespace holdfast
