// Makes OCL_ICD_FILENAMES work with ocl-icd.
#include <CL/cl.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {
namespace {

std::string variable(const char* name, const char* otherwise = "") {
    const char* const value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

// Khronos's loader adds the drivers in OCL_ICD_FILENAMES to the installed ones, but ocl-icd, which we ship, knows only
// a directory. So it gets one with both, for the one time that it looks.
void load_named_drivers() {
    namespace fs = std::filesystem;
    const std::string given = variable("OCL_ICD_VENDORS");
    const fs::path installed = given.empty() ? variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors") : given;
    std::istringstream named(variable("OCL_ICD_FILENAMES"));
    std::error_code ignored;
    if (named.str().empty() || (!given.empty() && !fs::is_directory(installed, ignored))) return;
    std::string both = fs::temp_directory_path(ignored) / "holdfast-icd-XXXXXX";
    if (mkdtemp(both.data()) == nullptr) return;
    fs::copy(installed, both, ignored);
    int count = 0;
    for (std::string library; std::getline(named, library, ':');)
        std::ofstream(both + "/named-" + std::to_string(count++) + ".icd") << library << '\n';
    setenv("OCL_ICD_VENDORS", (both + "/").c_str(), 1);
    cl_uint platforms = 0;
    clGetPlatformIDs(0, nullptr, &platforms);
    given.empty() ? unsetenv("OCL_ICD_VENDORS") : setenv("OCL_ICD_VENDORS", given.c_str(), 1);
    fs::remove_all(both, ignored);
}

}  // namespace holdfast::kernels
