#include "api/os/file_lock.h"

#include <sys/file.h>

#include "api/os/posix/files.h"

namespace holdfast {

Result<bool> try_lock_file(const Fd& file) {
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return true;
    return errno == EWOULDBLOCK ? Result<bool>(false) : fail_errno("cannot lock");
}

Status lock_file(const Fd& file) {
    return ::flock(file.get(), LOCK_EX) == 0 ? Status() : fail_errno("cannot lock");
}

Result<bool> try_record_lock(const Fd& file) {
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.get(), F_SETLK, &lock) == 0) return true;
    return errno == EAGAIN || errno == EACCES ? Result<bool>(false) : fail_errno("cannot lock");
}

std::optional<int> record_lock_holder(const Fd& file) {
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
    return lock.l_pid;
}

}  // namespace holdfast
