// Preloaded into an application, this makes a real OpenCL driver misbehave at launch number $FAULT_AT.
// $FAULT is "lose" (the context dies), "skip" (kernels silently do nothing), "kill", or "wait" (creates the file
// "waiting" and goes on when it is gone). With "refuse" it takes no program at all.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                         const size_t* offset, const size_t* all, const size_t* group, cl_uint waits,
                                         const cl_event* wait_list, cl_event* event) {
    static long launches = 0;
    const long past = ++launches - std::strtol(std::getenv("FAULT_AT"), nullptr, 10);
    const std::string_view fault = std::getenv("FAULT");
    if (past >= 0 && fault == "lose") return CL_OUT_OF_RESOURCES;
    if (past >= 0 && fault == "skip") return CL_SUCCESS;
    if (past == 0 && fault == "kill") std::raise(SIGKILL);
    if (past == 0 && fault == "wait") {
        close(creat("waiting", 0644));
        while (access("waiting", F_OK) == 0) usleep(5000);
    }
    const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"));
    return real(queue, kernel, dimensions, offset, all, group, waits, wait_list, event);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                                const size_t* lengths, cl_int* code) {
    if (std::string_view(std::getenv("FAULT")) == "refuse") {
        *code = CL_COMPILER_NOT_AVAILABLE;
        return nullptr;
    }
    const auto real =
        reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, "clCreateProgramWithSource"));
    return real(context, count, texts, lengths, code);
}
