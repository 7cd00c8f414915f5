#include "client/core/policy/recovery/error_patterns.h"

#include <gtest/gtest.h>

namespace holdfast {
namespace {

TEST(Hints, ComeFromTheWordsThatDriversAndFrameworksPrint) {
    const std::pair<const char*, Hint> cases[] = {
        {"CUDALucas.cu(1878) : cudaSafeCall() Runtime API error 6: the launch timed out and was terminated.",
         Hint::driver},
        {"cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorIllegalAddress", Hint::driver},
        {"Failed to initialize NVML: Driver/library version mismatch", Hint::driver},
        {"clFinish: CL_OUT_OF_RESOURCES", Hint::driver},
        {"CUBLAS failure 8: CUBLAS_STATUS_ARCH_MISMATCH", Hint::unsuitable},
        {"RuntimeError: CUDA error: no kernel image is available for execution on the device", Hint::unsuitable},
        {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", Hint::out_of_memory},
        {"malloc: out of memory", Hint::none},
        {"Illegal instruction (core dumped)", Hint::none},
        {"using CUDA device 0", Hint::none},
    };
    for (const auto& [text, hint] : cases) EXPECT_EQ(hint_from_text(text).hint, hint) << text;
}

TEST(Hints, AnUnsuitableBuildExplainsTheErrorsAroundIt) {
    const TextHint found =
        hint_from_text("unspecified launch failure\n  invalid device function\x1b\nCUDA out of memory\n");
    EXPECT_EQ(found.hint, Hint::unsuitable);
    EXPECT_EQ(found.line, "invalid device function\\x1b");
}

}  // namespace
}  // namespace holdfast
