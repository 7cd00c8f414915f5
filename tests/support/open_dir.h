// A temporary directory that sandboxed tasks can write too, as they can all of /dev/shm.
#pragma once

#include <cstdlib>
#include <stdexcept>

#include "api/base/files.h"

namespace holdfast::test {

class OpenDir {
public:
    OpenDir() {
        std::string name = "/dev/shm/holdfast-test-XXXXXX";
        if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
        path_ = name;
    }
    OpenDir(const OpenDir&) = delete;
    OpenDir& operator=(const OpenDir&) = delete;
    ~OpenDir() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const Path& path() const { return path_; }
    Path operator/(const Path& name) const { return path_ / name; }

private:
    Path path_;
};

}  // namespace holdfast::test
