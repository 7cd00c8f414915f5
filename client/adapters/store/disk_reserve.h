// Disk space set aside in a file, so that the state can still be saved when something else has filled the disk.
#pragma once

#include <cstdint>

#include "api/os/files.h"

namespace holdfast {

class DiskReserve {
public:
    explicit DiskReserve(const Path& database);
    DiskReserve(const DiskReserve&) = delete;
    DiskReserve& operator=(const DiskReserve&) = delete;
    ~DiskReserve();

    Status fill();
    // Gives a little back, and more each time, since whatever filled the disk may take that too.
    bool release_some();

private:
    Path path_;
    std::int64_t bytes_ = 0;
    std::int64_t next_release_bytes_ = 0;
};

}  // namespace holdfast
