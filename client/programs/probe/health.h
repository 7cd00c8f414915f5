// The health test, and what it needs of a driver.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "api/base/result.h"
#include "client/adapters/devices/driver_device.h"

namespace holdfast::probe {

// CUDA or OpenCL. An error is a clause that names the call and the driver's answer. Its kind is out_of_memory for a
// full card and busy for one that another process holds in exclusive mode.
class ComputeApi {
public:
    virtual ~ComputeApi() = default;

    virtual const std::vector<device::DriverDevice>& cards() const = 0;

    virtual Status make_context(std::size_t card) = 0;
    virtual Status allocate(std::size_t bytes) = 0;
    virtual Status write(const void* from, std::size_t bytes) = 0;
    virtual Status read(void* to, std::size_t bytes) = 0;
    virtual void release() = 0;
    virtual std::optional<double> memory_used() const { return std::nullopt; }  // a fraction; needs a context
};

Result<std::unique_ptr<ComputeApi>> open_cuda();
Result<std::unique_ptr<ComputeApi>> open_opencl();

// A record of the kind "passed", "occupied" or "failed".
device::Record test_card(ComputeApi& api, std::size_t card);

}  // namespace holdfast::probe
