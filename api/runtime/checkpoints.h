// The two newest states of one job, in two files that are written alternately.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "api/os/files.h"

namespace holdfast::runtime {

struct LoadedCheckpoint {
    std::string state;                    // empty if there is no valid one
    std::vector<std::string> complaints;  // about files that were skipped
};

class Checkpoints {
public:
    Checkpoints(const Path& base, std::string identity);

    // Comes first. Fails, and touches nothing, if a file belongs to another job.
    Result<LoadedCheckpoint> load();

    // Never replaces the newest valid state.
    Status save(std::string state);

    void remove();

private:
    std::array<Path, 2> files_;
    std::string identity_;
    std::uint64_t sequence_ = 0;
    std::size_t next_file_ = 0;
};

}  // namespace holdfast::runtime
