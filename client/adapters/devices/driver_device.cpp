#include "client/adapters/devices/driver_device.h"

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
void each_field(Sighting& sighting, const Visit& visit) {
    visit("name", sighting.name);
    visit("uuid", sighting.uuid);
    visit("pci", sighting.pci_address);
    visit("driver", sighting.driver_version);
    visit("memory", sighting.memory_bytes);
    visit("exclusive", sighting.exclusive_mode);
    visit("cpu", sighting.cpu);
    visit("major", sighting.major);
    visit("minor", sighting.minor);
    visit("lanes", sighting.lanes);
    visit("serial", sighting.serial);
    visit("node", sighting.node);
    if (sighting.cuda) each_field(*sighting.cuda, visit);
    if (sighting.opencl) each_field(*sighting.opencl, visit);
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

Record to_record(const Sighting& sighting) {
    Record record{"card"};
    Sighting copy = sighting;
    each_field(copy, Write{record});
    return record;
}

Sighting to_sighting(const Record& record) {
    Sighting sighting;
    if (record.fields.contains("cuda_ordinal")) sighting.cuda.emplace();
    if (record.fields.contains("opencl_index")) sighting.opencl.emplace();
    each_field(sighting, Read{record});
    return sighting;
}

Resource resource_of(const Sighting& sighting) {
    if (sighting.cpu) return Resource(resource::opencl_cpu);
    if (!sighting.opencl) return Resource(resource::nvidia);
    // The tests by which an application's BOINC library tells the vendors apart.
    const std::string& vendor = sighting.opencl->vendor;
    if (contains(to_lower(vendor), "nvidia")) return Resource(resource::nvidia);
    if (contains(vendor, "AMD") || contains(vendor, "Advanced Micro Devices")) return Resource(resource::amd);
    if (contains(to_lower(vendor), "intel")) return Resource(resource::intel);
    return vendor.empty() ? "OpenCL" : vendor;
}

bool same_card(const Sighting& a, const Sighting& b) {
    if (a.opencl && b.opencl && a.opencl->platform_name != b.opencl->platform_name) return false;
    if (a.uuid != b.uuid || a.pci_address != b.pci_address) {
        // A card that moved to another slot is still that card; two cards with one UUID are not.
        return a.uuid.starts_with("GPU-") && a.uuid == b.uuid;
    }
    if (!a.uuid.empty() || !a.pci_address.empty()) return true;
    if (a.cuda && b.cuda) return a.name == b.name && a.cuda->ordinal == b.cuda->ordinal;
    return a.opencl && b.opencl && a.cpu == b.cpu && a.name == b.name && a.opencl->index == b.opencl->index;
}

}  // namespace holdfast::device
