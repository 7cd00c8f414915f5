#include "api/os/user.h"

#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

namespace holdfast {

unsigned current_user() {
    return ::geteuid();
}

bool is_superuser() {
    return ::geteuid() == 0;
}

Impersonation::Impersonation(unsigned user, unsigned group, const std::string& who) {
    if (!is_superuser() || user == 0) return;
    group_ = ::getegid();
    groups_.resize(std::max(::getgroups(0, nullptr), 0));
    groups_.resize(std::max(::getgroups(static_cast<int>(groups_.size()), groups_.data()), 0));
    changed_ = true;
    if (::setgroups(0, nullptr) == 0 && ::setegid(group) == 0 && ::seteuid(user) == 0) return;
    const std::error_code cause(errno, std::generic_category());
    throw std::system_error(cause, "cannot act as " + who);
}

Impersonation::~Impersonation() {
    if (changed_ && (::seteuid(0) != 0 || ::setegid(group_) != 0 || ::setgroups(groups_.size(), groups_.data()) != 0))
        std::abort();
}

}  // namespace holdfast
