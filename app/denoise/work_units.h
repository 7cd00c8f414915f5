// Splits denoising into work units and joins their results, as api/channel/job_plan.h lays down.
// A unit takes either some whole frames, or one strip of a frame with the rows round it that its windows reach.
#pragma once

#include <optional>

#include "app/denoise/job.h"

namespace holdfast::denoise {

// Its files are IN_0.png, IN_1.png and so on, and its results OUT_0.png and so on.
struct Unit {
    std::uint32_t frames = 0;
    std::optional<Rows> rows;  // the only ones that the result has
};

inline constexpr std::uint32_t max_unit_frames = 64;  // a server keeps the list of a unit's files in 64 KB

Result<std::vector<Frame>> find_frames(const Job& job, const Unit& unit, const runtime::Resolve& resolve);

Status split(const Job& job, const Path& directory, std::uint64_t wished_units);

// Checks every result before it writes anything. Returns a line for the submitter.
Result<std::string> join(const Job& job, const Path& directory);

// Whether two results of a work unit agree, for a server's validator (docs/reference/server.md).
// Each directory holds the unit's results. Back ends round differently, so samples may differ by one level.
Status compare(const Job& job, const Unit& unit, const Path& one, const Path& other);

}  // namespace holdfast::denoise
