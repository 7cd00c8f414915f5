// Gpu on the CUDA runtime.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <map>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {
namespace {

Fault::Kind kind_of(cudaError_t code) {
    switch (code) {
        case cudaErrorMemoryAllocation: return Fault::Kind::no_memory;
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorUnsupportedPtxVersion:
        case cudaErrorInvalidPtx:
        case cudaErrorInvalidKernelImage:
        case cudaErrorJitCompilerNotFound:
        case cudaErrorInvalidDeviceFunction:
        case cudaErrorSymbolNotFound:
        case cudaErrorInvalidConfiguration:
        case cudaErrorLaunchOutOfResources:
        case cudaErrorInvalidValue:
        case cudaErrorCallRequiresNewerDriver:
        case cudaErrorInsufficientDriver: return Fault::Kind::unsuited;
        default: return Fault::Kind::lost;
    }
}

Fault cuda_fault(cudaError_t code, const char* doing) {
    // The code for an old driver also stands for none, as in the middle of an upgrade.
    int version = 0;
    if (code == cudaErrorInsufficientDriver && cudaDriverGetVersion(&version) == cudaSuccess && version == 0) {
        return {Fault::Kind::lost, "CUDA finds no NVIDIA driver"};
    }
    return {kind_of(code),
            fmt::format("CUDA error {} while {}: {}", static_cast<int>(code), doing, cudaGetErrorString(code))};
}

class CudaGpu final : public Gpu {
public:
    explicit CudaGpu(const DeviceInfo& device) : Gpu(device) {
        cudaStream_t stream = nullptr;
        if (check(cudaSetDevice(device.index), "opening the device") &&
            check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "opening the device") &&
            check(cudaStreamCreate(&stream), "making a queue")) {
            stream_.reset(stream, cudaStreamDestroy);
        }
    }

    Batch record(Batch launches) override {
        constexpr const char* doing = "recording launches";
        if (fault() || !check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), doing)) {
            return launches;
        }
        launches();
        cudaGraph_t captured = nullptr;
        if (!check(cudaStreamEndCapture(stream_.get(), &captured), doing)) return launches;
        const std::shared_ptr<CUgraph_st> graph(captured, cudaGraphDestroy);
        cudaGraphExec_t made = nullptr;
        if (!check(cudaGraphInstantiate(&made, captured), doing)) return launches;
        return [this, ready = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
            if (!fault()) check(cudaGraphLaunch(ready.get(), stream_.get()), "starting kernels");
        };
    }

    Outcome<void> send(const Buffer& to, std::span<const std::byte> from) const override {
        return copy_aside(to.memory.get(), from.data(), from.size(), cudaMemcpyHostToDevice, "copying to the device");
    }

    Outcome<void> fetch(const Buffer& from, std::span<std::byte> to) const override {
        return copy_aside(to.data(), from.memory.get(), to.size(), cudaMemcpyDeviceToHost, "copying from the device");
    }

private:
    Outcome<void> copy_aside(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                             const char* doing) const {
        cudaError_t code = cudaSetDevice(info().index);  // each thread has its own current device
        if (code == cudaSuccess) code = cudaMemcpyAsync(to, from, bytes, kind, cudaStreamPerThread);
        if (code == cudaSuccess) code = cudaStreamSynchronize(cudaStreamPerThread);
        if (code != cudaSuccess) return tl::unexpected(cuda_fault(code, doing));
        return {};
    }

    bool check(cudaError_t code, const char* doing) {
        if (code != cudaSuccess) set_fault(cuda_fault(code, doing));
        return code == cudaSuccess;
    }

    Buffer do_allocate(std::size_t bytes) override {
        void* memory = nullptr;
        if (!check(cudaMalloc(&memory, bytes), "allocating memory")) return {};
        return {std::shared_ptr<void>(memory, cudaFree)};
    }

    Kernel do_kernel(const Code& code, const char* name) override {
        auto& library = libraries_[&code];
        if (!library) {
            cudaLibrary_t loaded = nullptr;
            const cudaError_t status =
                cudaLibraryLoadData(&loaded, code.fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0);
            if (!check(status, "loading a program")) return {};
            library.reset(loaded, cudaLibraryUnload);
        }
        cudaKernel_t kernel = nullptr;
        cudaFuncAttributes attributes{};
        if (!check(cudaLibraryGetKernel(&kernel, library.get(), name), "loading a kernel") ||
            !check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel")) {
            return {};
        }
        return {std::shared_ptr<void>(library, kernel), static_cast<unsigned>(attributes.maxThreadsPerBlock),
                attributes.ptxVersion >= 90};
    }

    void do_write(const Buffer& to, const void* from, std::size_t bytes) override {
        check(cudaMemcpy(to.memory.get(), from, bytes, cudaMemcpyHostToDevice), "copying to the device");
    }

    void do_read(const Buffer& from, void* to, std::size_t bytes) override {
        check(cudaMemcpy(to, from.memory.get(), bytes, cudaMemcpyDeviceToHost), "copying from the device");
    }

    void do_copy(const Buffer& to, const Buffer& from, std::size_t bytes) override {
        check(cudaMemcpyAsync(to.memory.get(), from.memory.get(), bytes, cudaMemcpyDeviceToDevice, stream_.get()),
              "copying on the device");
    }

    void do_launch(const Kernel& kernel, Grid grid, std::span<const Argument> arguments) override {
        addresses_.clear();
        for (const Argument& value : arguments) addresses_.push_back(const_cast<std::byte*>(value.bytes.data()));
        cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
        early.val.programmaticStreamSerializationAllowed = 1;
        const cudaLaunchConfig_t launch{.gridDim = dim3(grid.x, grid.y),
                                        .blockDim = dim3(kernel.threads),
                                        .stream = stream_.get(),
                                        .attrs = &early,
                                        .numAttrs = kernel.starts_early && kernel.can_start_early ? 1U : 0U};
        check(cudaLaunchKernelExC(&launch, kernel.handle.get(), addresses_.data()), "starting a kernel");
    }

    void do_finish() override {
        cudaError_t code = cudaSuccess;
        sleep_until([&] {
            code = cudaStreamQuery(stream_.get());
            return code != cudaErrorNotReady;
        });
        check(code, "computing");
    }

    std::shared_ptr<CUstream_st> stream_;
    std::map<const Code*, std::shared_ptr<CUlib_st>> libraries_;
    std::vector<void*> addresses_;
};

}  // namespace

Outcome<std::vector<DeviceInfo>> list_cuda_devices() {
    int count = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    if (code == cudaSuccess && count == 0) code = cudaErrorNoDevice;
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) {
        cudaDeviceProp card{};
        code = cudaGetDeviceProperties(&card, index);
        if (code != cudaSuccess) continue;  // one broken card must not hide the others
        devices.push_back({.api = Api::cuda,
                           .index = index,
                           .name = card.name,
                           .uuid = uuid_text(std::as_bytes(std::span(card.uuid.bytes))),
                           .pci_address = pci_text(card.pciDomainID, card.pciBusID, card.pciDeviceID, 0),
                           .is_nvidia = true,
                           .takes_ptx = true,
                           .too_old = card.major * 10 + card.minor < HOLDFAST_OLDEST_ARCHITECTURE,
                           .capability = static_cast<unsigned>(card.major * 10 + card.minor),
                           .compute_units = static_cast<unsigned>(card.multiProcessorCount),
                           .memory_bytes = card.totalGlobalMem,
                           .max_buffer_bytes = card.totalGlobalMem});
    }
    if (devices.empty()) return tl::unexpected(cuda_fault(code, "looking for devices"));
    return devices;
}

std::unique_ptr<Gpu> open_cuda(const DeviceInfo& device) {
    return std::make_unique<CudaGpu>(device);
}

}  // namespace holdfast::kernels
