#include "tests/apps/app_card.h"

#include <CL/cl.h>
#include <boinc_opencl.h>
#include <dlfcn.h>

#include <array>
#include <map>

namespace holdfast::test {
namespace {

using Uuid = std::array<unsigned char, 16>;

std::string spell(const Uuid& uuid, bool nvidia) {
    std::string text = nvidia ? "GPU-" : "";
    for (std::size_t at = 0; at < uuid.size(); ++at) {
        text += fmt::format("{}{:02x}", at == 4 || at == 6 || at == 8 || at == 10 ? "-" : "", uuid[at]);
    }
    return text;
}

struct Cuda {
    void* library = dlopen("libcuda.so.1", RTLD_NOW);

    template <class... Args>
    Status call(const char* name, Args... args) const {
        if (library == nullptr) return fail("cannot load libcuda.so.1");
        const int code = reinterpret_cast<int (*)(Args...)>(dlsym(library, name))(args...);
        if (code == 0) return {};
        const char* error = nullptr;
        reinterpret_cast<int (*)(int, const char**)>(dlsym(library, "cuGetErrorName"))(code, &error);
        return fail("{}: {}", name, error ? error : "CUDA_ERROR_UNKNOWN");
    }
};

Failure opencl_failure(const char* call, cl_int code) {
    const std::map<cl_int, std::string> names = {
        {CL_DEVICE_NOT_FOUND, "CL_DEVICE_NOT_FOUND"},
        {CL_DEVICE_NOT_AVAILABLE, "CL_DEVICE_NOT_AVAILABLE"},
        {CL_MEM_OBJECT_ALLOCATION_FAILURE, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
        {CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES"},
        {CL_INVALID_DEVICE, "CL_INVALID_DEVICE"},
        {CL_INVALID_CONTEXT, "CL_INVALID_CONTEXT"},
    };
    return fail("{}: {}", call, names.contains(code) ? names.at(code) : fmt::format("OpenCL error {}", code));
}

}  // namespace

Result<AppCard> open_cuda_card(int number, int mebibytes) {
    const Cuda cuda;
    int device = 0;
    void* context = nullptr;
    void* memory = nullptr;
    Uuid uuid{};
    Status status = cuda.call("cuInit", 0U);
    if (status) status = cuda.call("cuDeviceGet", &device, number);
    if (status) status = cuda.call("cuDeviceGetUuid", uuid.data(), device);
    if (status) status = cuda.call("cuCtxCreate_v2", &context, 0U, device);
    if (status && mebibytes > 0)
        status = cuda.call("cuMemAlloc_v2", &memory, static_cast<std::size_t>(mebibytes) << 20);
    if (!status) return fail(status);
    return AppCard{spell(uuid, true), [cuda] { return cuda.call("cuCtxSynchronize"); }};
}

Result<AppCard> open_opencl_card(int argc, char** argv) {
    constexpr cl_device_info device_uuid = 0x106A;
    constexpr cl_uint nvidia_vendor = 0x10de;
    cl_device_id device = nullptr;
    cl_platform_id platform = nullptr;
    cl_int code = boinc_get_opencl_ids(argc, argv, 0, &device, &platform);
    if (code != CL_SUCCESS) return opencl_failure("boinc_get_opencl_ids", code);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
    if (code != CL_SUCCESS) return opencl_failure("clCreateContext", code);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    if (code != CL_SUCCESS) return opencl_failure("clCreateCommandQueue", code);
    Uuid uuid{};
    cl_uint vendor = 0;
    clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, nullptr);
    const bool known = clGetDeviceInfo(device, device_uuid, uuid.size(), uuid.data(), nullptr) == CL_SUCCESS;
    return AppCard{known ? spell(uuid, vendor == nvidia_vendor) : "", [queue]() -> Status {
                       const cl_int finished = clFinish(queue);
                       return finished == CL_SUCCESS ? Status() : opencl_failure("clFinish", finished);
                   }};
}

}  // namespace holdfast::test
