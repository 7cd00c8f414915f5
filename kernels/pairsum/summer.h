// Adds up the tiles of a pair sum on one back end.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/cpu/workers.h"
#include "kernels/gpu/gpu.h"
#include "kernels/pairsum/problem.h"

namespace holdfast::kernels::pairsum {

// Holds Problem::total_count() totals, point by point with the real part first. They mean the same on every back end.
class Summer {
public:
    virtual ~Summer() = default;

    // How many tiles keep the whole processor busy for the shortest time.
    virtual std::uint64_t width() const = 0;

    // Comes before anything else.
    virtual Outcome<void> set_totals(std::span<const Total> totals) = 0;
    virtual Outcome<void> add_tiles(std::uint64_t first, std::uint64_t count) = 0;
    virtual Outcome<std::vector<Total>> totals() = 0;
};

// These copy the points. The processor must outlive the result.
std::unique_ptr<Summer> make_cpu_summer(const Problem& problem, Workers& workers);
std::unique_ptr<Summer> make_gpu_summer(const Problem& problem, Gpu& gpu);

// The most that the GPU back end allocates.
std::size_t gpu_bytes_needed(std::size_t points, Interaction interaction);

}  // namespace holdfast::kernels::pairsum
