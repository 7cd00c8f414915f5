// Memory shared with a program that maps it by a name in a directory.
#pragma once

#include "api/os/files.h"

namespace holdfast {

// Nothing that the other program does to it can crash this one.
class SharedSegment {
public:
    // New, and all zeros. A program that has an older one of that name keeps it.
    static Result<SharedSegment> create(const Path& name, std::size_t bytes);
    static Result<SharedSegment> open(const Path& name);

    explicit SharedSegment(Fd file) : file_(std::move(file)) {}
    const Fd& file() const { return file_; }

    // The other program sees them happen in order. A read comes up short if the segment has been truncated.
    std::string read(std::int64_t offset, std::size_t bytes) const;
    bool write(std::int64_t offset, std::string_view bytes) const;

private:
    Fd file_;
};

}  // namespace holdfast
