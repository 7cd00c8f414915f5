#include "kernels/gpu/gpu.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {

void Gpu::set_fault(Fault fault) {
    if (!fault_) fault_ = std::move(fault);
}

Buffer Gpu::allocate(std::size_t bytes) {
    if (bytes > info_.max_buffer_bytes) {
        set_fault({Fault::Kind::unsuited,
                   fmt::format("the job is too large for {}: it needs {} MiB in one piece, and the most is {} MiB",
                               info_.name, (bytes >> 20) + 1, info_.max_buffer_bytes >> 20)});
    }
    return fault_ ? Buffer{} : do_allocate(std::max<std::size_t>(bytes, 1));
}

Kernel Gpu::kernel(const Code& code, const char* name) {
    return fault_ ? Kernel{} : do_kernel(code, name);
}

void Gpu::copy(const Buffer& to, const Buffer& from, std::size_t bytes) {
    if (!fault_ && bytes > 0) do_copy(to, from, bytes);
}

Outcome<void> Gpu::finish() {
    if (!fault_) do_finish();
    return outcome();
}

Outcome<void> Gpu::outcome() const {
    if (fault_) return tl::unexpected(*fault_);
    return {};
}

Gpu::Argument Gpu::argument(const void* value, std::size_t size) {
    Argument result{.size = size};
    std::memcpy(result.bytes.data(), value, size);
    return result;
}

// Both interfaces take a buffer as the value of a pointer.
Gpu::Argument Gpu::argument(const Buffer& buffer) {
    const void* const handle = buffer.memory.get();
    return argument(static_cast<const void*>(&handle), sizeof(void*));
}

Outcome<std::vector<DeviceInfo>> list_devices(Api api) {
    return api == Api::cuda ? list_cuda_devices() : list_opencl_devices();
}

Outcome<std::unique_ptr<Gpu>> open_gpu(const DeviceInfo& device) {
    std::unique_ptr<Gpu> gpu = device.api == Api::cuda ? open_cuda(device) : open_opencl(device);
    if (gpu->fault()) return tl::unexpected(*gpu->fault());
    return gpu;
}

// Sleeps that grow with the wait overshoot it by under 1 % on average.
void sleep_until(const std::function<bool()>& done) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    while (!done()) {
        std::this_thread::sleep_for(
            std::max<Clock::duration>(std::chrono::microseconds(20), (Clock::now() - start) / 64));
    }
}

std::string uuid_text(std::span<const std::byte, 16> bytes) {
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
        text += fmt::format("{:02x}", std::to_integer<unsigned>(bytes[i]));
    }
    return text;
}

std::string pci_text(unsigned domain, unsigned bus, unsigned device, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

}  // namespace holdfast::kernels
