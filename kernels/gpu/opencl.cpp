// Gpu on OpenCL 1.2.
#include <CL/cl.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {
namespace {

cl_mem memory_of(const Buffer& buffer) {
    return static_cast<cl_mem>(buffer.memory.get());
}

class OpenClGpu final : public Gpu {
public:
    explicit OpenClGpu(const DeviceInfo& device) : Gpu(device), id_(static_cast<cl_device_id>(device.opencl_id)) {
        cl_int code = CL_SUCCESS;
        cl_context context = clCreateContext(nullptr, 1, &id_, nullptr, nullptr, &code);
        if (!check(code, "opening the device")) return;
        context_.reset(context, clReleaseContext);
        cl_command_queue queue = clCreateCommandQueue(context, id_, 0, &code);
        if (check(code, "making a queue")) queue_.reset(queue, clReleaseCommandQueue);
        queue = clCreateCommandQueue(context, id_, 0, &code);
        if (check(code, "making a queue")) side_queue_.reset(queue, clReleaseCommandQueue);
    }

    Outcome<void> send(const Buffer& to, std::span<const std::byte> from) const override {
        cl_int code = clEnqueueWriteBuffer(side_queue_.get(), memory_of(to), CL_TRUE, 0, from.size(), from.data(), 0,
                                           nullptr, nullptr);
        // A blocking write may return before the bytes are where another queue sees them.
        if (code == CL_SUCCESS) code = clFinish(side_queue_.get());
        if (code != CL_SUCCESS) return tl::unexpected(opencl_fault(code, "copying to the device"));
        return {};
    }

    Outcome<void> fetch(const Buffer& from, std::span<std::byte> to) const override {
        const cl_int code = clEnqueueReadBuffer(side_queue_.get(), memory_of(from), CL_TRUE, 0, to.size(), to.data(), 0,
                                                nullptr, nullptr);
        if (code != CL_SUCCESS) return tl::unexpected(opencl_fault(code, "copying from the device"));
        return {};
    }

private:
    bool check(cl_int code, const char* doing) {
        if (code != CL_SUCCESS) set_fault(opencl_fault(code, doing));
        return code == CL_SUCCESS;
    }

    Buffer do_allocate(std::size_t bytes) override {
        cl_int code = CL_SUCCESS;
        cl_mem memory = clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &code);
        if (!check(code, "allocating memory")) return {};
        return {std::shared_ptr<_cl_mem>(memory, clReleaseMemObject)};
    }

    std::string build_log(cl_program program) const {
        std::size_t size = 0;
        clGetProgramBuildInfo(program, id_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
        std::string log(size + 1, '\0');
        clGetProgramBuildInfo(program, id_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
        log.resize(std::min<std::size_t>(log.find('\0'), 2000));
        return log;
    }

    // Drivers keep their own caches of built programs on disk.
    std::shared_ptr<_cl_program> build(const Code& code) {
        cl_int status = CL_SUCCESS;
        const char* source = code.source;
        cl_program made = clCreateProgramWithSource(context_.get(), 1, &source, nullptr, &status);
        if (!check(status, "loading a program")) return {};
        std::shared_ptr<_cl_program> program(made, clReleaseProgram);
        std::string options = fmt::format("-cl-std=CL1.2 -w -DNVIDIA={:d} -DNVIDIA_CAPABILITY={} {}", info().takes_ptx,
                                          info().capability, code.options);
        constexpr std::string_view limit = "-DMAX_REGISTERS=";
        if (const std::size_t at = options.find(limit); at != std::string::npos && info().takes_ptx) {
            options += fmt::format(" -cl-nv-maxrregcount={}", std::stoi(options.substr(at + limit.size())));
        }
        status = clBuildProgram(made, 1, &id_, options.c_str(), nullptr, nullptr);
        if (status == CL_SUCCESS) return program;
        Fault failure = opencl_fault(status, "building a program");
        failure.message += ": " + build_log(made);
        set_fault(failure);
        return {};
    }

    Kernel do_kernel(const Code& code, const char* name) override {
        auto& program = programs_[{code.source, code.options}];
        if (!program) program = build(code);
        if (!program) return {};
        cl_int status = CL_SUCCESS;
        cl_kernel made = clCreateKernel(program.get(), name, &status);
        if (!check(status, "loading a kernel")) return {};
        std::shared_ptr<_cl_kernel> kernel(made, clReleaseKernel);
        std::array<std::size_t, 3> group{};
        check(clGetKernelWorkGroupInfo(made, id_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, &group, nullptr),
              "loading a kernel");
        if (group[0] == 0 && std::string_view(name) != "group_size") group[0] = do_kernel(code, "group_size").threads;
        return {std::move(kernel), static_cast<unsigned>(group[0])};
    }

    void do_write(const Buffer& to, const void* from, std::size_t bytes) override {
        check(clEnqueueWriteBuffer(queue_.get(), memory_of(to), CL_TRUE, 0, bytes, from, 0, nullptr, nullptr),
              "copying to the device");
    }

    void do_read(const Buffer& from, void* to, std::size_t bytes) override {
        check(clEnqueueReadBuffer(queue_.get(), memory_of(from), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
              "copying from the device");
    }

    void do_copy(const Buffer& to, const Buffer& from, std::size_t bytes) override {
        check(clEnqueueCopyBuffer(queue_.get(), memory_of(from), memory_of(to), 0, 0, bytes, 0, nullptr, nullptr),
              "copying on the device");
        busy_ = true;
    }

    void do_launch(const Kernel& kernel, Grid grid, std::span<const Argument> arguments) override {
        auto* const handle = static_cast<cl_kernel>(kernel.handle.get());
        for (cl_uint i = 0; i < arguments.size(); ++i) {
            const cl_int code = clSetKernelArg(handle, i, arguments[i].size, arguments[i].bytes.data());
            if (!check(code, "starting a kernel")) return;
        }
        const std::array<std::size_t, 2> all{std::size_t{grid.x} * kernel.threads, grid.y};
        const std::array<std::size_t, 2> group{kernel.threads, 1};
        check(clEnqueueNDRangeKernel(queue_.get(), handle, 2, nullptr, all.data(), group.data(), 0, nullptr, nullptr),
              "starting a kernel");
        busy_ = true;
    }

    void do_finish() override {
        if (!busy_) return;
        busy_ = false;
        if (info().is_gpu) sleep_until_idle();
        if (!fault()) check(clFinish(queue_.get()), "computing");
    }

    void sleep_until_idle() {
        cl_event made = nullptr;
        if (!check(clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &made), "computing")) return;
        const std::shared_ptr<_cl_event> marker(made, clReleaseEvent);
        if (!check(clFlush(queue_.get()), "computing")) return;
        sleep_until([&] {
            cl_int state = CL_COMPLETE;
            const cl_int code = clGetEventInfo(made, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
            return !check(code, "computing") || !check(std::min(state, 0), "computing") || state == CL_COMPLETE;
        });
    }

    cl_device_id id_;
    std::shared_ptr<_cl_context> context_;
    std::shared_ptr<_cl_command_queue> queue_;
    std::shared_ptr<_cl_command_queue> side_queue_;
    std::map<std::pair<const char*, std::string>, std::shared_ptr<_cl_program>> programs_;  // by source and options
    bool busy_ = false;
};

}  // namespace

std::unique_ptr<Gpu> open_opencl(const DeviceInfo& device) {
    return std::make_unique<OpenClGpu>(device);
}

}  // namespace holdfast::kernels
