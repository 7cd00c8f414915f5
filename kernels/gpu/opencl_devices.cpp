// Lists the devices of every OpenCL platform.
#include <CL/cl_ext.h>
#include <mutex>

#include "kernels/gpu/drivers.h"

namespace holdfast::kernels {
namespace {

constexpr cl_uint nvidia_vendor_id = 0x10de;

template <class T>
T device_value(cl_device_id id, cl_device_info what) {
    T value{};
    clGetDeviceInfo(id, what, sizeof value, &value, nullptr);
    return value;
}

template <class Query, class Id>
std::string text_of(Query query, Id id, cl_uint what) {
    std::size_t size = 0;
    query(id, what, 0, nullptr, &size);
    std::string text(size, '\0');
    query(id, what, size, text.data(), nullptr);
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text;
}

DeviceInfo describe(cl_device_id id) {
    const std::string extensions = text_of(clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
    const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
    DeviceInfo device{.api = Api::opencl,
                      .name = text_of(clGetDeviceInfo, id, CL_DEVICE_NAME),
                      .is_gpu = (device_value<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0,
                      .is_nvidia = device_value<cl_uint>(id, CL_DEVICE_VENDOR_ID) == nvidia_vendor_id,
                      .takes_ptx = has("cl_nv_compiler_options"),
                      .has_double = has("cl_khr_fp64"),
                      .compute_units = std::max(1U, device_value<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
                      .memory_bytes = device_value<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                      .max_buffer_bytes = device_value<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                      .opencl_id = id};
    if (device.takes_ptx) {
        device.capability = 10 * device_value<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                            device_value<cl_uint>(id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    }
    if (has("cl_khr_device_uuid")) {
        device.uuid = uuid_text(device_value<std::array<std::byte, CL_UUID_SIZE_KHR>>(id, CL_DEVICE_UUID_KHR));
    }
    if (has("cl_khr_pci_bus_info")) {
        const auto pci = device_value<cl_device_pci_bus_info_khr>(id, CL_DEVICE_PCI_BUS_INFO_KHR);
        device.pci_address = pci_text(pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function);
    }
    return device;
}

}  // namespace

Outcome<std::vector<DeviceInfo>> list_opencl_devices() {
    static std::once_flag loaded;
    std::call_once(loaded, load_named_drivers);
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(0, nullptr, &count);
    if (code != CL_SUCCESS) return tl::unexpected(opencl_fault(code, "looking for devices"));
    std::vector<cl_platform_id> platforms(count);
    clGetPlatformIDs(count, platforms.data(), nullptr);

    std::vector<DeviceInfo> devices;
    for (std::size_t platform = 0; platform < platforms.size(); ++platform) {
        if (clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
        std::vector<cl_device_id> ids(count);
        if (clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr) != CL_SUCCESS) continue;
        for (std::size_t index = 0; index < ids.size(); ++index) {
            DeviceInfo& device = devices.emplace_back(describe(ids[index]));
            device.index = static_cast<int>(index);
            device.platform_name = text_of(clGetPlatformInfo, platforms[platform], CL_PLATFORM_NAME);
            device.platform_index = static_cast<int>(platform);
        }
    }
    if (devices.empty()) return tl::unexpected(opencl_fault(CL_DEVICE_NOT_FOUND, "looking for devices"));
    return devices;
}

}  // namespace holdfast::kernels
