// Takes the place of cuda.cpp in a build without nvcc.
#include <cstdlib>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {

Outcome<std::vector<DeviceInfo>> list_cuda_devices() {
    return tl::unexpected(Fault{Fault::Kind::unsuited, "this program was built without CUDA; use --backend opencl"});
}

std::unique_ptr<Gpu> open_cuda(const DeviceInfo& /*device*/) {
    std::abort();  // no CUDA device is ever listed
}

}  // namespace holdfast::kernels
