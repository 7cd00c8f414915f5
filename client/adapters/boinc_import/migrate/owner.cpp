#include "client/adapters/boinc_import/migrate/owner.h"

#include "api/os/file_info.h"

namespace holdfast {

Result<OwnedDirectory> find_owned_directory(const Path& path) {
    std::error_code error;
    const Path real = std::filesystem::canonical(path, error);
    if (error) return fail_system(error, "cannot find " + to_utf8(path));
    const Result<FileInfo> info = file_info(real);
    if (!info || !info->is_directory()) return fail("{} is not a directory", to_utf8(path));
    if (!is_superuser() && current_user() != info->owner)
        return fail("{} belongs to another user; run this with sudo", to_utf8(path));
    return OwnedDirectory{real, info->owner, info->group};
}

}  // namespace holdfast
