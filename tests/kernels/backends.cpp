#include "tests/kernels/backends.h"

namespace holdfast::test {

void OnBackend::SetUp() {
    if (GetParam() == "cpu") return;
    const auto devices = list_devices(GetParam() == "cuda" ? kernels::Api::cuda : kernels::Api::opencl);
    if (!devices && GetParam() == "cuda") GTEST_SKIP() << devices.error().message;
    ASSERT_TRUE(devices) << devices.error().message;
    auto opened = open_gpu(devices->front());
    ASSERT_TRUE(opened) << opened.error().message;
    gpu = std::move(*opened);
}

}  // namespace holdfast::test
