// A card's peak speed, from what its driver says.
#include "client/adapters/devices/driver_device.h"

#include <fmt/core.h>

#include "api/base/text.h"

namespace holdfast::device {
namespace {

constexpr double guessed_flops = 100e9;

// For one multiprocessor.
int nvidia_flops_per_cycle(int major, int minor) {
    if (major == 1) return 8 * 3;
    int cores = 128;  // also for architectures newer than this code
    if (major == 0 || major == 2) cores = major == 2 && minor == 0 ? 32 : 48;
    if (major == 3) cores = 192;
    if (major == 7 || ((major == 6 || major == 8) && minor == 0)) cores = 64;
    return cores * 2;
}

double estimate_flops(const DriverDevice& driver_device) {
    if (const auto& cuda = driver_device.cuda) {
        return 1e3 * cuda->clock_khz * cuda->multiprocessors * nvidia_flops_per_cycle(cuda->major, cuda->minor);
    }
    if (!driver_device.opencl) return 0;
    const OpenClInfo& opencl = *driver_device.opencl;
    const Resource kind = resource_of(driver_device);
    int per_cycle = contains(to_lower(kind), "qualcomm") ? 128 : 8;
    if (kind == resource::nvidia) per_cycle = nvidia_flops_per_cycle(driver_device.major, driver_device.minor);
    if (kind == resource::amd) per_cycle = driver_device.lanes > 0 ? driver_device.lanes * 2 : 80;
    const double hertz = opencl.clock_mhz == 1 ? 1e9 : 1e6 * opencl.clock_mhz;  // 1 stands for unknown
    return hertz * opencl.compute_units * per_cycle;
}

}  // namespace

double peak_flops(const DriverDevice& driver_device) {
    return speed_warning(driver_device).empty() ? estimate_flops(driver_device) : guessed_flops;
}

std::string speed_warning(const DriverDevice& driver_device) {
    const double flops = estimate_flops(driver_device);
    const double megahertz = driver_device.cuda     ? driver_device.cuda->clock_khz / 1e3
                             : driver_device.opencl ? driver_device.opencl->clock_mhz
                                                    : 0;
    const bool odd_clock = (megahertz < 10 && (driver_device.cuda || megahertz != 1)) || megahertz > 10'000;
    if (!odd_clock && flops > 0 && flops <= 1e15) return {};
    return fmt::format(
        "its driver gives {}, so its speed is taken to be {:.0f} GFLOPS",
        odd_clock ? fmt::format("a clock rate of {:.0f} MHz", megahertz) : "an impossible number of processors",
        guessed_flops / 1e9);
}

}  // namespace holdfast::device
