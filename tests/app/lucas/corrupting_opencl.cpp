// Preloaded into holdfast-lucas, this makes a real OpenCL driver misbehave at launch number $FAULT_AT.
// $FAULT is "flip" (a bit of the spectrum changes), "nan" (a number of it becomes NaN), "drop" (that launch alone does
// nothing), or "small" (the device has 1 MiB of memory from the start).
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

// Every kernel takes it first.
cl_mem& spectrum() {
    static cl_mem memory = nullptr;
    return memory;
}

std::string_view fault() {
    const char* const name = std::getenv("FAULT");
    return name != nullptr ? name : "";
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
    if (index == 0) std::memcpy(static_cast<void*>(&spectrum()), value, size);
    return REAL(clSetKernelArg)(kernel, index, size, value);
}

extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                         const size_t* offset, const size_t* all, const size_t* group, cl_uint waits,
                                         const cl_event* wait_list, cl_event* event) {
    static long launches = 0;
    const bool now = ++launches == std::strtol(std::getenv("FAULT_AT"), nullptr, 10);
    if (now && fault() == "drop") return CL_SUCCESS;
    if (now) {
        constexpr size_t place = 4000;
        std::uint64_t bits = 0;
        REAL(clEnqueueReadBuffer)(queue, spectrum(), CL_TRUE, place, sizeof bits, &bits, 0, nullptr, nullptr);
        bits = fault() == "nan" ? UINT64_MAX : bits ^ std::uint64_t{1} << 51;
        REAL(clEnqueueWriteBuffer)(queue, spectrum(), CL_TRUE, place, sizeof bits, &bits, 0, nullptr, nullptr);
    }
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, all, group, waits, wait_list, event);
}

extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* value, size_t* needed) {
    const cl_int code = REAL(clGetDeviceInfo)(device, what, size, value, needed);
    if (fault() == "small" && what == CL_DEVICE_GLOBAL_MEM_SIZE && value != nullptr) {
        *static_cast<cl_ulong*>(value) = 1 << 20;
    }
    return code;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
