// Root works in a data directory only with the rights of its owner, who may have put anything there.
#pragma once

#include "api/os/files.h"
#include "api/os/user.h"

namespace holdfast {

struct OwnedDirectory {
    Path path;  // absolute, with no symlink in it
    unsigned user = 0;
    unsigned group = 0;
};

Result<OwnedDirectory> find_owned_directory(const Path& path);

class AsOwner : Impersonation {
public:
    explicit AsOwner(const OwnedDirectory& directory)
        : Impersonation(directory.user, directory.group, "the owner of " + to_utf8(directory.path)) {}
};

template <class Action>
auto as_owner(const OwnedDirectory& directory, Action action) {
    const AsOwner owner(directory);
    return action();
}

}  // namespace holdfast
