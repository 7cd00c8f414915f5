// What an application supplies to the runtime: a state, a step and a result.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "api/base/result.h"
#include "kernels/cpu/workers.h"
#include "kernels/gpu/gpu.h"

namespace holdfast::runtime {

// Where to compute. It outlives the computation.
struct Processor {
    kernels::Gpu* gpu = nullptr;  // none on the CPU back end
    kernels::Workers& workers;
    std::function<void(std::string_view)> say = [](std::string_view) {};  // a line on stderr
};

// The runtime calls check() and start(), then advance() and now and then save(), and last finish().
// After a failure it looks at the GPU's own fault to tell a lost device from an error of the job.
class Computation {
public:
    virtual ~Computation() = default;

    // One line that differs between any two jobs, and not between back ends. Checkpoints carry it.
    virtual std::string identity() const = 0;

    // Runs the kernels that the job will use on a small case whose answer is known.
    virtual Status check(const Processor& processor) = 0;

    // `saved` comes from save() on any back end, or is empty.
    virtual Status start(const Processor& processor, std::string_view saved) = 0;

    // A step should take a few milliseconds at most on the slowest device.
    virtual std::uint64_t steps() const = 0;
    virtual std::uint64_t steps_done() const = 0;

    // How many steps run side by side on the processor. Slices start at this size and grow in multiples of it.
    virtual std::uint64_t width() const { return 1; }

    // Returns when the steps are done. The result must not depend on how the steps are cut into slices.
    // A computation that checks itself may spend them on a check, or go back: steps_done() is what counts.
    virtual Status advance(std::uint64_t count) = 0;

    virtual Result<std::string> save() = 0;

    // Writes the result.
    virtual Status finish() = 0;
};

template <class T>
Result<T> to_result(kernels::Outcome<T> outcome) {
    return std::move(outcome).map_error([](kernels::Fault fault) { return Error{std::move(fault.message)}; });
}

}  // namespace holdfast::runtime
