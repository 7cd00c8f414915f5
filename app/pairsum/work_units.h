// Splits a pair sum into work units and joins their results, as api/channel/job_plan.h lays down.
// A unit takes all the points and a run of tiles, and returns its share of every sum.
#pragma once

#include <cstdint>

#include "api/runtime/run.h"
#include "app/pairsum/job.h"

namespace holdfast::pairsum {

struct Part {
    std::uint64_t number = 1;  // from 1
    std::uint64_t count = 1;
};

struct TileRange {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

std::optional<Part> parse_part(std::string_view text);  // "2/8"
TileRange tiles_of(Part part, std::size_t points);
std::string identity_of(const std::string& whole_job, Part part);

Status write_part(const Path& file, const std::string& identity, std::span<const double> values);

Status split_job(const Job& job, const Path& directory, std::uint64_t wished_parts);

// Returns a line for the submitter.
Result<std::string> join(const Job& job, const Path& directory);

// Whether two results of a work unit agree, for a server's validator (docs/reference/server.md).
// Each directory holds job.out. Back ends round differently, so each result may be off by the promised accuracy.
Status compare(const Job& job, Part part, const Path& one, const Path& other);

// With a part, the output is that part's share of every sum, for join().
Result<std::unique_ptr<runtime::Computation>> make_computation(const Job& job, const std::optional<Part>& part,
                                                               const runtime::Resolve& resolve);

}  // namespace holdfast::pairsum
