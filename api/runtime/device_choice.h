// Finds the one device that a user or a client means.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "api/channel/init_data.h"
#include "api/runtime/options.h"
#include "kernels/gpu/gpu.h"

namespace holdfast::runtime {

using Devices = std::span<const kernels::DeviceInfo>;

// No device stands for the CPU back end.
using Choice = kernels::Outcome<std::optional<kernels::DeviceInfo>>;

std::string_view name_of(Backend backend);
Backend backend_of(kernels::Api api);

// The UUID, else the PCI address, else "PLATFORM#INDEX".
std::string device_id(const kernels::DeviceInfo& device);

// What --list-devices prints.
std::string describe_devices();

// `id` is a place in the list, a device_id, the start of only one UUID, or a PCI address.
const kernels::DeviceInfo* find_named(Devices devices, std::string_view id);

// Tries the UUID, the PCI address, the OpenCL platform and then the stock numbers. A device known to be another than
// the assigned one is never taken. `stock_opencl_id` asks the BOINC library.
const kernels::DeviceInfo* find_assigned(Devices devices, const AssignedDevice& assigned,
                                         const std::function<void*()>& stock_opencl_id);

Choice choose_alone(const Options& options);
Choice choose_assigned(const Options& options, const AssignedDevice& assigned,
                       const std::function<void*()>& stock_opencl_id);

}  // namespace holdfast::runtime
