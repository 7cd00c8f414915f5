#include "api/os/posix/error.h"

namespace holdfast {

ErrorKind kind_of_errno(int code) {
    switch (code) {
        case 0: return ErrorKind::none;
        case ENOENT: return ErrorKind::not_found;
        case EEXIST: return ErrorKind::exists;
        case EACCES: return ErrorKind::denied;
        case EPERM: return ErrorKind::not_permitted;
        case ENOSPC:
        case EDQUOT: return ErrorKind::no_space;
        case EROFS: return ErrorKind::read_only;
        case EIO:
        case ESTALE: return ErrorKind::io;
        case ENOMEM: return ErrorKind::out_of_memory;
        case EMFILE:
        case ENFILE: return ErrorKind::out_of_descriptors;
        case EAGAIN: return ErrorKind::try_again;
        case EBUSY:
        case ETXTBSY: return ErrorKind::busy;
        case ENOEXEC: return ErrorKind::not_executable;
        case ENOTDIR: return ErrorKind::not_a_directory;
        case EISDIR: return ErrorKind::is_a_directory;
        case ENOTEMPTY: return ErrorKind::not_empty;
        case ELOOP:
        case ENXIO: return ErrorKind::not_a_regular_file;
        case ENAMETOOLONG: return ErrorKind::name_too_long;
        case EXDEV: return ErrorKind::other_file_system;
        case ETIMEDOUT: return ErrorKind::timed_out;
        case ECONNREFUSED: return ErrorKind::refused;
        case EPIPE:
        case ECONNRESET: return ErrorKind::disconnected;
        case EADDRINUSE: return ErrorKind::address_in_use;
        default: return ErrorKind::other;
    }
}

Failure fail_system(int code, const std::string& what) {
    return Failure(Error{what + ": " + std::generic_category().message(code), kind_of_errno(code), code});
}

Failure fail_system(std::error_code code, const std::string& what) {
    return fail_system(code.value(), what);
}

Failure fail_system(const Error& cause, const std::string& what) {
    if (cause.system_code != 0) return fail_system(cause.system_code, what);
    return Failure(Error{what + ": " + cause.message, cause.kind});
}

}  // namespace holdfast
