// The fake's answers as an OpenCL driver. The name of the library's file says whose. It runs no kernels.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "tests/fake_driver/world.h"

using namespace holdfast::test;
using namespace holdfast::test::world;

namespace {

struct Flavour {
    std::string driver;
    const char* library;
    Vendor vendor;
    const char* platform;
    const char* maker;
    cl_uint vendor_id;
    std::string extensions;
};

const Flavour& flavour() {
    static const Flavour own = [] {
        const std::string ids = "cl_khr_icd cl_khr_fp64 cl_khr_device_uuid cl_khr_pci_bus_info";
        const std::array<Flavour, 4> all = {{
            {"nvidia", "libnvidia-opencl", Vendor::nvidia, "NVIDIA CUDA", "NVIDIA Corporation", 0x10de,
             ids + " cl_nv_device_attribute_query"},
            {"rocm", "libamdocl64", Vendor::amd, "AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.",
             0x1002, "cl_khr_icd cl_khr_fp64 cl_amd_device_attribute_query"},
            {"mesa", "libRusticlOpenCL", Vendor::amd, "rusticl", "AMD", 0x1002, ids},
            {"intel", "libigdrcl", Vendor::intel, "Intel(R) OpenCL Graphics", "Intel(R) Corporation", 0x8086, ids},
        }};
        Dl_info self{};
        dladdr(reinterpret_cast<void*>(&flavour), &self);
        for (const Flavour& one : all) {
            if (std::strstr(self.dli_fname, one.library)) return one;
        }
        std::abort();
    }();
    return own;
}

// The loader finds the functions through the first word of each object.
struct Object {
    const cl_icd_dispatch* functions;
    FakeCard card;
    void* memory = nullptr;
};

const cl_icd_dispatch* functions();

template <class Handle>
Handle plain_handle() {
    static Object object{functions()};
    return reinterpret_cast<Handle>(&object);
}

Cards visible_cards() {
    const Cards all = without_gone(installed(flavour().vendor));
    if (flavour().driver == "rocm") {
        return masked(masked(all, std::getenv("ROCR_VISIBLE_DEVICES")), std::getenv("GPU_DEVICE_ORDINAL"));
    }
    if (flavour().driver == "intel") return masked(all, std::getenv("ZE_AFFINITY_MASK"));
    if (flavour().driver == "mesa") {
        const char* enabled = std::getenv("RUSTICL_ENABLE");
        if (!enabled || enabled == std::string("radeonsi")) return masked(in_pci_order(all), nullptr);
        return masked(in_pci_order(all), std::string_view(enabled).starts_with("radeonsi:") ? enabled + 9 : "");
    }
    if (flag("mismatch")) return {};
    // Whatever CUDA's order, this driver lists the cards in PCI order.
    return in_pci_order(masked(all, std::getenv("CUDA_VISIBLE_DEVICES")));
}

std::vector<Object>& devices() {
    static std::vector<Object> objects = [] {
        std::vector<Object> made;
        enter_detection(flavour().driver);
        if (flag("down")) return made;
        for (const FakeCard& card : visible_cards()) made.push_back({functions(), card});
        return made;
    }();
    return objects;
}

struct Answer {
    std::size_t room;
    void* out;
    std::size_t* size;

    cl_int bytes(const void* data, std::size_t count) const {
        if (size) *size = count;
        if (out && room < count) return CL_INVALID_VALUE;
        if (out) std::memcpy(out, data, count);
        return CL_SUCCESS;
    }
    cl_int text(const std::string& words) const { return bytes(words.c_str(), words.size() + 1); }
    template <class T>
    cl_int value(T item) const {
        return bytes(static_cast<const void*>(&item), sizeof(T));
    }
};

cl_int platform_info(cl_platform_id, cl_uint what, std::size_t room, void* out, std::size_t* size) {
    const Answer answer{room, out, size};
    switch (what) {
        case CL_PLATFORM_NAME: return answer.text(flavour().platform);
        case CL_PLATFORM_VENDOR: return answer.text(flavour().maker);
        case CL_PLATFORM_VERSION: return answer.text("OpenCL 3.0 " + flavour().driver);
        case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
        case CL_PLATFORM_EXTENSIONS: return answer.text("cl_khr_icd");
        case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.text(flavour().driver);
        default: return CL_INVALID_VALUE;
    }
}

cl_int device_ids(cl_platform_id, cl_device_type type, cl_uint room, cl_device_id* out, cl_uint* count) {
    const std::size_t found = (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) != 0 ? devices().size() : 0;
    if (count) *count = static_cast<cl_uint>(found);
    for (std::size_t i = 0; out && i < found && i < room; ++i) out[i] = reinterpret_cast<cl_device_id>(&devices()[i]);
    return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

// What only some drivers tell.
cl_int extension_info(const FakeCard& card, cl_uint what, const Answer& answer) {
    const auto bus = static_cast<cl_uint>(card.slot + 1);
    if (flavour().driver == "rocm") {
        std::array<unsigned char, 24> topology{1};
        topology[21] = static_cast<unsigned char>(bus);
        switch (what) {
            case 0x4037: return answer.value(topology);
            case 0x4038: return answer.text(card.name);
            case 0x4040: return answer.value<cl_uint>(4);   // SIMD units in a compute unit
            case 0x4041: return answer.value<cl_uint>(16);  // their width
            case 0x4042: return answer.value<cl_uint>(1);   // their instruction width
            default: return CL_INVALID_VALUE;
        }
    }
    switch (what) {
        case CL_DEVICE_UUID_KHR: return answer.value(uuid_bytes_of(card.slot));
        case CL_DEVICE_PCI_BUS_INFO_KHR: return answer.value(cl_device_pci_bus_info_khr{0, bus, 0, 0});
        case 0x4000: return card.major > 0 ? answer.value<cl_uint>(card.major) : CL_INVALID_VALUE;
        case 0x4001: return card.major > 0 ? answer.value<cl_uint>(card.minor) : CL_INVALID_VALUE;
        default: return CL_INVALID_VALUE;
    }
}

cl_int device_info(cl_device_id device, cl_uint what, std::size_t room, void* out, std::size_t* size) {
    const FakeCard& card = reinterpret_cast<Object*>(device)->card;
    const Answer answer{room, out, size};
    switch (what) {
        case CL_DEVICE_NAME: return answer.text(flavour().driver == "rocm" ? "gfx1030" : card.name);
        case CL_DEVICE_VENDOR: return answer.text(flavour().maker);
        case CL_DEVICE_VENDOR_ID: return answer.value(flavour().vendor_id);
        case CL_DEVICE_VERSION: return answer.text("OpenCL 3.0");
        case CL_DRIVER_VERSION: return answer.text(card.vendor == Vendor::nvidia ? "580.65.06" : "24.1");
        case CL_DEVICE_EXTENSIONS: return answer.text(flavour().extensions);
        case CL_DEVICE_TYPE: return answer.value<cl_device_type>(CL_DEVICE_TYPE_GPU);
        case CL_DEVICE_PLATFORM: return answer.value(plain_handle<void*>());
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_ENDIAN_LITTLE: return answer.value<cl_bool>(CL_TRUE);
        case CL_DEVICE_MAX_COMPUTE_UNITS: return answer.value<cl_uint>(card.units);
        case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer.value<cl_uint>(card.clock_mhz);
        case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.value(cl_ulong(card.mebibytes) << 20);
        case CL_DEVICE_LOCAL_MEM_SIZE: return answer.value<cl_ulong>(48 << 10);
        case CL_DEVICE_EXECUTION_CAPABILITIES: return answer.value<cl_ulong>(CL_EXEC_KERNEL);
        case CL_DEVICE_SINGLE_FP_CONFIG:
        case CL_DEVICE_DOUBLE_FP_CONFIG: return answer.value<cl_ulong>(63);
        default: return extension_info(card, what, answer);
    }
}

cl_int code(Outcome outcome) {
    switch (outcome) {
        case Outcome::fine: return CL_SUCCESS;
        case Outcome::no_memory: return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        case Outcome::unavailable: return CL_DEVICE_NOT_AVAILABLE;
        case Outcome::no_context: return CL_INVALID_CONTEXT;
        case Outcome::lost: break;
    }
    return CL_OUT_OF_RESOURCES;
}

bool fine(Outcome outcome, cl_int* error) {
    if (error) *error = code(outcome);
    return outcome == Outcome::fine;
}

void add_contexts(cl_icd_dispatch& table) {
    table.clCreateContext = [](const cl_context_properties*, cl_uint, const cl_device_id* chosen,
                               void (*)(const char*, const void*, std::size_t, void*), void*,
                               cl_int* error) -> cl_context {
        const Outcome opened = context().open(reinterpret_cast<Object*>(chosen[0])->card);
        return fine(opened, error) ? plain_handle<cl_context>() : nullptr;
    };
    table.clReleaseContext = [](cl_context) {
        context().close();
        return CL_SUCCESS;
    };
    table.clCreateCommandQueue = [](cl_context, cl_device_id, cl_command_queue_properties,
                                    cl_int* error) -> cl_command_queue {
        return fine(context().check(), error) ? plain_handle<cl_command_queue>() : nullptr;
    };
    table.clReleaseCommandQueue = [](cl_command_queue) { return CL_SUCCESS; };
    table.clFinish = [](cl_command_queue) {
        hang_if_asked();
        return code(context().check());
    };
}

void add_buffers(cl_icd_dispatch& table) {
    table.clCreateBuffer = [](cl_context, cl_mem_flags, std::size_t bytes, void*, cl_int* error) -> cl_mem {
        void* memory = nullptr;
        if (!fine(context().allocate(bytes, &memory), error)) return nullptr;
        return reinterpret_cast<cl_mem>(new Object{functions(), {}, memory});
    };
    table.clReleaseMemObject = [](cl_mem buffer) {
        context().release(reinterpret_cast<Object*>(buffer)->memory);
        delete reinterpret_cast<Object*>(buffer);
        return CL_SUCCESS;
    };
    table.clEnqueueWriteBuffer = [](cl_command_queue, cl_mem buffer, cl_bool, std::size_t offset, std::size_t bytes,
                                    const void* from, cl_uint, const cl_event*, cl_event*) {
        std::memcpy(static_cast<char*>(reinterpret_cast<Object*>(buffer)->memory) + offset, from, bytes);
        return code(context().check());
    };
    table.clEnqueueReadBuffer = [](cl_command_queue, cl_mem buffer, cl_bool, std::size_t offset, std::size_t bytes,
                                   void* to, cl_uint, const cl_event*, cl_event*) {
        return code(context().read(to, static_cast<char*>(reinterpret_cast<Object*>(buffer)->memory) + offset, bytes));
    };
}

const cl_icd_dispatch* functions() {
    static const cl_icd_dispatch table = [] {
        cl_icd_dispatch made{};
        made.clGetPlatformInfo = platform_info;
        made.clGetDeviceIDs = device_ids;
        made.clGetDeviceInfo = device_info;
        made.clRetainDevice = made.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
        add_contexts(made);
        add_buffers(made);
        return made;
    }();
    return &table;
}

cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count) {
    // NVIDIA's platform disappears with its last card; the others stay, empty.
    const bool present = !devices().empty() || flavour().vendor != Vendor::nvidia;
    if (count) *count = present ? 1 : 0;
    if (present && out && room > 0) *out = plain_handle<cl_platform_id>();
    return present ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

}  // namespace

EXPORTED void* clGetExtensionFunctionAddress(const char* func_name) {
    if (func_name == std::string("clIcdGetPlatformIDsKHR")) return reinterpret_cast<void*>(platform_ids);
    return func_name == std::string("clGetPlatformInfo") ? reinterpret_cast<void*>(platform_info) : nullptr;
}
