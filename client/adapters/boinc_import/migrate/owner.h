// Root works in a data directory only with the rights of its owner, who may have put anything there.
#pragma once

#include <sys/types.h>

#include <vector>

#include "api/os/files.h"

namespace holdfast {

struct OwnedDirectory {
    Path path;  // absolute, with no link in it
    uid_t user = 0;
    gid_t group = 0;
};

Result<OwnedDirectory> find_owned_directory(const Path& path);

// For as long as it lasts, the whole process has that owner's rights alone. It does nothing for anyone but root.
class AsOwner {
public:
    explicit AsOwner(const OwnedDirectory& directory);  // throws std::system_error rather than go on as root
    AsOwner(const AsOwner&) = delete;
    AsOwner& operator=(const AsOwner&) = delete;
    ~AsOwner() { restore(); }

private:
    void restore();

    bool changed_ = false;
    gid_t group_ = 0;
    std::vector<gid_t> groups_;
};

template <class Action>
auto as_owner(const OwnedDirectory& directory, Action action) {
    const AsOwner owner(directory);
    return action();
}

}  // namespace holdfast
