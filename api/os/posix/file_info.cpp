#include "api/os/file_info.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "api/os/posix/files.h"

namespace holdfast {
namespace {

FileInfo::Type type_of(mode_t mode) {
    if (S_ISREG(mode)) return FileInfo::Type::regular;
    if (S_ISDIR(mode)) return FileInfo::Type::directory;
    if (S_ISLNK(mode)) return FileInfo::Type::symlink;
    if (S_ISFIFO(mode)) return FileInfo::Type::pipe;
    return S_ISSOCK(mode) ? FileInfo::Type::socket : FileInfo::Type::device;
}

FileInfo from_stat(const struct stat& facts) {
    return {.type = type_of(facts.st_mode),
            .bytes = facts.st_size,
            .modified = std::chrono::seconds(facts.st_mtim.tv_sec) + std::chrono::nanoseconds(facts.st_mtim.tv_nsec),
            .mode = facts.st_mode & 07777,
            .links = facts.st_nlink,
            .identity = {facts.st_dev, facts.st_ino},
            .owner = facts.st_uid,
            .group = facts.st_gid};
}

Result<FileInfo> stat_at(int directory, const char* path, int flags) {
    struct stat facts{};
    if (::fstatat(directory, path, &facts, flags) != 0) return fail_errno("cannot look at {}", path);
    return from_stat(facts);
}

}  // namespace

Result<FileInfo> file_info(const Fd& file) {
    struct stat facts{};
    if (::fstat(file.get(), &facts) != 0) return fail_errno("cannot look at an open file");
    return from_stat(facts);
}

Result<FileInfo> file_info(const Path& path) {
    return stat_at(AT_FDCWD, path.c_str(), 0);
}

Result<FileInfo> link_info(const Path& path) {
    return stat_at(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW);
}

Result<FileInfo> link_info(const Fd& directory, const std::string& name) {
    return stat_at(directory.get(), name.c_str(), AT_SYMLINK_NOFOLLOW);
}

std::int64_t size_of(const Fd& file) {
    return file_info(file).value_or(FileInfo()).bytes;
}

Status check_access(const Path& path, Permission permission) {
    const int bit = permission == Permission::read ? R_OK : permission == Permission::write ? W_OK : X_OK;
    const char* const verb = permission == Permission::read    ? "read"
                             : permission == Permission::write ? "write"
                                                               : "run";
    return ::access(path.c_str(), bit) == 0 ? Status() : fail_errno("cannot {} {}", verb, path.native());
}

Result<DiskSpace> disk_space(const Path& path) {
    struct statvfs facts{};
    if (::statvfs(path.c_str(), &facts) != 0) return fail_errno("cannot measure the disk of {}", path.native());
    const auto block = static_cast<double>(facts.f_frsize);
    const bool out_of_inodes = facts.f_files > 0 && facts.f_favail == 0;
    return DiskSpace{static_cast<double>(facts.f_blocks) * block,
                     out_of_inodes ? 0 : static_cast<double>(facts.f_bavail) * block};
}

}  // namespace holdfast
