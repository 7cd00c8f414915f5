#include "client/adapters/boinc_import/migrate/owner.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

namespace holdfast {

Result<OwnedDirectory> find_owned_directory(const Path& path) {
    std::error_code error;
    const Path real = std::filesystem::canonical(path, error);
    if (error) return fail_system(error, "cannot find " + to_utf8(path));
    struct stat facts{};
    if (::stat(real.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode))
        return fail("{} is not a directory", to_utf8(path));
    if (::geteuid() != 0 && ::geteuid() != facts.st_uid)
        return fail("{} belongs to another user; run this with sudo", to_utf8(path));
    return OwnedDirectory{real, facts.st_uid, facts.st_gid};
}

AsOwner::AsOwner(const OwnedDirectory& directory) {
    if (::geteuid() != 0 || directory.user == 0) return;
    group_ = ::getegid();
    groups_.resize(std::max(::getgroups(0, nullptr), 0));
    groups_.resize(std::max(::getgroups(static_cast<int>(groups_.size()), groups_.data()), 0));
    changed_ = true;
    if (::setgroups(0, nullptr) == 0 && ::setegid(directory.group) == 0 && ::seteuid(directory.user) == 0) return;
    throw std::system_error(errno, std::generic_category(), "cannot act as the owner of " + to_utf8(directory.path));
}

void AsOwner::restore() {
    if (changed_ && (::seteuid(0) != 0 || ::setegid(group_) != 0 || ::setgroups(groups_.size(), groups_.data()) != 0))
        std::abort();
}

}  // namespace holdfast
