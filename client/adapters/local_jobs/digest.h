// The size and MD5 of a file of any size.
#pragma once

#include "api/os/files.h"

namespace holdfast::local {

struct Digest {
    std::int64_t bytes = 0;
    std::string md5;
};

Result<Digest> digest_of(const Path& path);

}  // namespace holdfast::local
