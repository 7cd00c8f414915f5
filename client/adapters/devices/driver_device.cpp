#include "client/adapters/devices/driver_device.h"

#include <fmt/core.h>

#include <charconv>

#include "api/base/text.h"

namespace holdfast::device {
namespace {

template <class Visit>
void each_field(CudaInfo& cuda, const Visit& visit) {
    visit("cuda_ordinal", cuda.ordinal);
    visit("cuda_version", cuda.version);
    visit("cuda_major", cuda.major);
    visit("cuda_minor", cuda.minor);
    visit("cuda_multiprocessors", cuda.multiprocessors);
    visit("cuda_clock_khz", cuda.clock_khz);
    visit("cuda_shared_memory", cuda.shared_memory_per_block);
    visit("cuda_registers", cuda.registers_per_block);
    visit("cuda_warp_size", cuda.warp_size);
    visit("cuda_memory_pitch", cuda.memory_pitch);
    visit("cuda_max_threads", cuda.max_threads_per_block);
    visit("cuda_block_x", cuda.max_block[0]);
    visit("cuda_block_y", cuda.max_block[1]);
    visit("cuda_block_z", cuda.max_block[2]);
    visit("cuda_grid_x", cuda.max_grid[0]);
    visit("cuda_grid_y", cuda.max_grid[1]);
    visit("cuda_grid_z", cuda.max_grid[2]);
    visit("cuda_constant_memory", cuda.constant_memory);
    visit("cuda_texture_alignment", cuda.texture_alignment);
    visit("cuda_overlap", cuda.overlap);
}

template <class Visit>
void each_field(OpenClInfo& opencl, const Visit& visit) {
    visit("opencl_platform", opencl.platform_name);
    visit("opencl_platform_version", opencl.platform_version);
    visit("opencl_platform_index", opencl.platform_index);
    visit("opencl_index", opencl.index);
    visit("opencl_name", opencl.name);
    visit("opencl_vendor", opencl.vendor);
    visit("opencl_vendor_id", opencl.vendor_id);
    visit("opencl_device_version", opencl.device_version);
    visit("opencl_driver_version", opencl.driver_version);
    visit("opencl_extensions", opencl.extensions);
    visit("opencl_half_fp", opencl.half_fp_config);
    visit("opencl_single_fp", opencl.single_fp_config);
    visit("opencl_double_fp", opencl.double_fp_config);
    visit("opencl_execution", opencl.execution_capabilities);
    visit("opencl_little_endian", opencl.little_endian);
    visit("opencl_global_memory", opencl.global_memory_bytes);
    visit("opencl_local_memory", opencl.local_memory_bytes);
    visit("opencl_clock_mhz", opencl.clock_mhz);
    visit("opencl_compute_units", opencl.compute_units);
}

template <class Visit>
void each_field(DriverDevice& driver_device, const Visit& visit) {
    visit("name", driver_device.name);
    visit("uuid", driver_device.uuid);
    visit("pci", driver_device.pci_address);
    visit("driver", driver_device.driver_version);
    visit("memory", driver_device.memory_bytes);
    visit("exclusive", driver_device.exclusive_mode);
    visit("cpu", driver_device.cpu);
    visit("major", driver_device.major);
    visit("minor", driver_device.minor);
    visit("lanes", driver_device.lanes);
    visit("serial", driver_device.serial);
    visit("node", driver_device.node);
    if (driver_device.cuda) each_field(*driver_device.cuda, visit);
    if (driver_device.opencl) each_field(*driver_device.opencl, visit);
}

struct Write {
    Record& record;

    void operator()(const char* name, const std::string& value) const { record.fields[name] = value; }
    void operator()(const char* name, std::uint64_t value) const {
        record.fields[name] = std::to_string(static_cast<std::int64_t>(value));
    }
};

struct Read {
    const Record& record;

    void operator()(const char* name, std::string& value) const { value = record.text(name); }
    template <class Number>
    void operator()(const char* name, Number& value) const {
        value = static_cast<Number>(parse_integer(record.text(name)).value_or(0));
    }
};

}  // namespace

Record to_record(const DriverDevice& driver_device) {
    Record record{"card"};
    DriverDevice copy = driver_device;
    each_field(copy, Write{record});
    return record;
}

DriverDevice to_driver_device(const Record& record) {
    DriverDevice driver_device;
    if (record.fields.contains("cuda_ordinal")) driver_device.cuda.emplace();
    if (record.fields.contains("opencl_index")) driver_device.opencl.emplace();
    each_field(driver_device, Read{record});
    return driver_device;
}

Resource resource_of(const DriverDevice& driver_device) {
    if (driver_device.cpu) return Resource(resource::opencl_cpu);
    if (!driver_device.opencl) return Resource(resource::nvidia);
    // The tests by which an application's BOINC library tells the vendors apart.
    const std::string& vendor = driver_device.opencl->vendor;
    if (contains(to_lower(vendor), "nvidia")) return Resource(resource::nvidia);
    if (contains(vendor, "AMD") || contains(vendor, "Advanced Micro Devices")) return Resource(resource::amd);
    if (contains(to_lower(vendor), "intel")) return Resource(resource::intel);
    return vendor.empty() ? "OpenCL" : vendor;
}

bool same_card(const DriverDevice& a, const DriverDevice& b) {
    if (a.opencl && b.opencl && a.opencl->platform_name != b.opencl->platform_name) return false;
    if (a.uuid != b.uuid || a.pci_address != b.pci_address) {
        // A card that moved to another slot is still that card; two cards with one UUID are not.
        return a.uuid.starts_with("GPU-") && a.uuid == b.uuid;
    }
    if (!a.uuid.empty() || !a.pci_address.empty()) return true;
    if (a.cuda && b.cuda) return a.name == b.name && a.cuda->ordinal == b.cuda->ordinal;
    return a.opencl && b.opencl && a.cpu == b.cpu && a.name == b.name && a.opencl->index == b.opencl->index;
}

std::string uuid_text(const UuidBytes& bytes) {
    if (bytes == UuidBytes{}) return {};
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
    }
    return text;
}

std::string pci_text(unsigned domain, unsigned bus, unsigned device, unsigned function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

std::string pci_text(std::string_view driver_spelling) {
    std::array<unsigned, 4> parts{};
    const char* at = driver_spelling.data();
    const char* const end = at + driver_spelling.size();
    for (unsigned& part : parts) {
        const auto [next, error] = std::from_chars(at, end, part, 16);
        if (error != std::errc()) return {};
        at = next == end ? end : next + 1;
    }
    return pci_text(parts[0], parts[1], parts[2], parts[3]);
}

}  // namespace holdfast::device
