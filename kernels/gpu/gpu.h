// One way to use a device, whether through CUDA or OpenCL.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tl/expected.hpp>
#include <type_traits>
#include <vector>

namespace holdfast::kernels {

enum class Api { cuda, opencl };

struct Fault {
    enum class Kind {
        lost,       // the context or the driver is gone; a new process may succeed
        no_memory,  // the device is full at the moment
        unsuited,   // this program will never run this job on this device
    };
    Kind kind = Kind::lost;
    std::string message;  // includes the driver's own words
};

template <class T>
using Outcome = tl::expected<T, Fault>;

struct DeviceInfo {
    Api api = Api::cuda;
    int index = 0;  // the CUDA ordinal, or the place among all devices of the OpenCL platform
    std::string name;
    std::string uuid;         // 8-4-4-4-12 lower-case hex digits; empty if the driver gives none
    std::string pci_address;  // "0000:3b:00.0"; empty if the driver gives none
    std::string platform_name;
    int platform_index = 0;
    bool is_gpu = true;
    bool is_nvidia = false;
    bool takes_ptx = false;  // not under Mesa, which drives NVIDIA cards too
    bool too_old = false;    // for the CUDA code of this build
    bool has_double = true;
    unsigned capability = 0;  // 86 for compute capability 8.6, where the device takes PTX
    unsigned compute_units = 1;
    std::size_t memory_bytes = 0;
    std::size_t max_buffer_bytes = 0;
    void* opencl_id = nullptr;
};

// A GPU program, made by holdfast_kernel() in CMake.
struct Code {
    const char* source;
    const char* options;
    const void* fatbin;
};

struct Buffer {
    std::shared_ptr<void> memory;
};

struct Kernel {
    std::shared_ptr<void> handle;
    unsigned threads = 0;  // in a group, as KERNEL() declares
    bool can_start_early = false;
    bool starts_early = false;  // while the launch before it ends, if it can; see await_earlier_launch() in dialect.cl
};

// Queues the same launches each time that it is called.
using Batch = std::function<void()>;

// How many groups a launch has.
struct Grid {
    unsigned x = 1;
    unsigned y = 1;
};

// A context and its queue. Operations run in order. The first fault sticks and later operations do nothing, so a
// caller queues what it likes and looks once, at finish() or read().
class Gpu {
public:
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    virtual ~Gpu() = default;

    const DeviceInfo& info() const { return info_; }
    const std::optional<Fault>& fault() const { return fault_; }
    void set_fault(Fault fault);

    Buffer allocate(std::size_t bytes);
    Kernel kernel(const Code& code, const char* name);

    template <class T>
    void write(const Buffer& to, std::span<const T> from) {
        if (finish() && !from.empty()) do_write(to, from.data(), from.size_bytes());
    }

    // A new buffer that holds the values.
    template <class T>
    Buffer upload(const std::vector<T>& values) {
        Buffer buffer = allocate(values.size() * sizeof(T));
        write<T>(buffer, values);
        return buffer;
    }

    template <class T>
    Outcome<void> read(const Buffer& from, std::span<T> to) {
        if (finish() && !to.empty()) do_read(from, to.data(), to.size_bytes());
        return outcome();
    }

    void copy(const Buffer& to, const Buffer& from, std::size_t bytes);

    // Copies that any thread may make beside the queue, while kernels work on other buffers. They return when they are
    // done, and hand a fault back without recording it.
    virtual Outcome<void> send(const Buffer& to, std::span<const std::byte> from) const = 0;
    virtual Outcome<void> fetch(const Buffer& from, std::span<std::byte> to) const = 0;

    // An argument is a Buffer, or a value of exactly the type that the kernel declares.
    template <class... Values>
    void launch(const Kernel& kernel, Grid grid, const Values&... values) {
        if (!fault_) do_launch(kernel, grid, std::array<Argument, sizeof...(Values)>{argument(values)...});
    }

    // Gives a batch that costs the host less, where the driver has a way. `launches` may do nothing but launch.
    virtual Batch record(Batch launches) { return launches; }

    // Sleeps until everything queued is done.
    Outcome<void> finish();

protected:
    struct Argument {
        std::array<std::byte, 64> bytes;
        std::size_t size;
    };

    explicit Gpu(DeviceInfo info) : info_(std::move(info)) {}

private:
    static Argument argument(const void* value, std::size_t size);
    static Argument argument(const Buffer& buffer);
    template <class T>
    static Argument argument(const T& value) {
        static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Argument::bytes));
        return argument(&value, sizeof(T));
    }

    Outcome<void> outcome() const;

    virtual Buffer do_allocate(std::size_t bytes) = 0;
    virtual Kernel do_kernel(const Code& code, const char* name) = 0;
    virtual void do_write(const Buffer& to, const void* from, std::size_t bytes) = 0;
    virtual void do_read(const Buffer& from, void* to, std::size_t bytes) = 0;
    virtual void do_copy(const Buffer& to, const Buffer& from, std::size_t bytes) = 0;
    virtual void do_launch(const Kernel& kernel, Grid grid, std::span<const Argument> arguments) = 0;
    virtual void do_finish() = 0;

    DeviceInfo info_;
    std::optional<Fault> fault_;
};

// In the driver's order. Having no device is a fault, which says why.
Outcome<std::vector<DeviceInfo>> list_devices(Api api);

Outcome<std::unique_ptr<Gpu>> open_gpu(const DeviceInfo& device);

}  // namespace holdfast::kernels
