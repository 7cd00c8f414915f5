// What OpenCL's error codes are called and what they mean for a task.
#include <CL/cl_ext.h>
#include <fmt/core.h>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {
namespace {

struct Meaning {
    cl_int code;
    const char* name;
    Fault::Kind kind;
};

#define MEANING(code, kind)            \
    Meaning {                          \
        code, #code, Fault::Kind::kind \
    }
constexpr std::array meanings{
    MEANING(CL_PLATFORM_NOT_FOUND_KHR, lost),
    MEANING(CL_DEVICE_NOT_FOUND, lost),
    MEANING(CL_DEVICE_NOT_AVAILABLE, lost),
    MEANING(CL_OUT_OF_RESOURCES, lost),  // what drivers return after a reset
    MEANING(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, lost),
    MEANING(CL_INVALID_DEVICE, lost),
    MEANING(CL_INVALID_CONTEXT, lost),
    MEANING(CL_INVALID_COMMAND_QUEUE, lost),
    MEANING(CL_MEM_OBJECT_ALLOCATION_FAILURE, no_memory),
    MEANING(CL_OUT_OF_HOST_MEMORY, no_memory),
    MEANING(CL_COMPILER_NOT_AVAILABLE, unsuited),
    MEANING(CL_BUILD_PROGRAM_FAILURE, unsuited),
    MEANING(CL_INVALID_VALUE, unsuited),
    MEANING(CL_INVALID_BINARY, unsuited),
    MEANING(CL_INVALID_BUILD_OPTIONS, unsuited),
    MEANING(CL_INVALID_PROGRAM_EXECUTABLE, unsuited),
    MEANING(CL_INVALID_KERNEL_NAME, unsuited),
    MEANING(CL_INVALID_ARG_INDEX, unsuited),
    MEANING(CL_INVALID_ARG_SIZE, unsuited),
    MEANING(CL_INVALID_KERNEL_ARGS, unsuited),
    MEANING(CL_INVALID_WORK_GROUP_SIZE, unsuited),
    MEANING(CL_INVALID_WORK_ITEM_SIZE, unsuited),
    MEANING(CL_INVALID_BUFFER_SIZE, unsuited),
};
#undef MEANING

}  // namespace

Fault opencl_fault(int code, const char* doing) {
    Meaning meaning{code, "a code of the driver's own", Fault::Kind::lost};
    for (const Meaning& known : meanings) {
        if (known.code == code) meaning = known;
    }
    return {meaning.kind, fmt::format("OpenCL error {} while {}: {}{}", code, doing, meaning.name,
                                      meaning.kind == Fault::Kind::no_memory ? " (out of memory)" : "")};
}

}  // namespace holdfast::kernels
