// Runs a test on each back end that the machine has.
#pragma once

#include <gtest/gtest.h>

#include "kernels/gpu/gpu.h"

namespace holdfast::test {

// The parameter is "cpu", "opencl" or "cuda". Without a CUDA device its tests are skipped; OpenCL must be there.
class OnBackend : public testing::TestWithParam<std::string> {
public:
    static std::string name(const testing::TestParamInfo<std::string>& test) { return test.param; }

protected:
    void SetUp() override;

    std::unique_ptr<kernels::Gpu> gpu;  // none for "cpu"
};

}  // namespace holdfast::test
