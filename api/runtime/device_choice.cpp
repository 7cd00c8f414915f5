#include "api/runtime/device_choice.h"

#include <algorithm>

#include "api/base/text.h"
#include "kernels/cpu/workers.h"

namespace holdfast::runtime {
namespace {

using kernels::Api;
using kernels::DeviceInfo;
using kernels::Fault;

Api api_of(Backend backend) {
    return backend == Backend::cuda ? Api::cuda : Api::opencl;
}

// Drivers and clients differ in the prefix and in case.
std::string bare_uuid(std::string_view uuid) {
    const std::string lower = to_lower(uuid);
    return lower.starts_with("gpu-") ? lower.substr(4) : lower;
}

// nvidia-smi writes a longer domain, and lspci none.
std::string bare_pci(std::string_view address) {
    const auto fields = split(address, ':');
    if (fields.size() != 3) return to_lower(address);
    const std::string_view domain = fields[0].substr(std::min(fields[0].find_first_not_of('0'), fields[0].size()));
    return to_lower(fmt::format("{}{}{}:{}", domain, domain.empty() ? "" : ":", fields[1], fields[2]));
}

using Candidates = std::vector<const DeviceInfo*>;

Candidates all_of(Devices devices) {
    Candidates all;
    for (const DeviceInfo& device : devices) all.push_back(&device);
    return all;
}

Candidates those(Candidates candidates, const std::function<bool(const DeviceInfo&)>& wanted) {
    std::erase_if(candidates, [&](const DeviceInfo* device) { return !wanted(*device); });
    return candidates;
}

// As `those`, unless that would leave none.
Candidates preferring(const Candidates& candidates, const std::function<bool(const DeviceInfo&)>& wanted) {
    const Candidates narrowed = those(candidates, wanted);
    return narrowed.empty() ? candidates : narrowed;
}

const DeviceInfo* at(const Candidates& candidates, std::int64_t place) {
    return place >= 0 && place < std::ssize(candidates) ? candidates[place] : nullptr;
}

const DeviceInfo* by_numbers(Devices devices, const AssignedDevice& assigned,
                             const std::function<void*()>& stock_opencl_id) {
    const Candidates all = all_of(devices);
    if (devices.front().api == Api::cuda) {
        if (assigned.gpu_type != "NVIDIA") return nullptr;
        return at(those(all, [&](const auto& d) { return d.index == assigned.gpu_device_num; }), 0);
    }
    if (assigned.opencl_platform_name.empty()) {
        const void* const id = stock_opencl_id();
        return at(those(all, [&](const auto& d) { return d.opencl_id == id; }), 0);
    }
    // The name comes before the index, since hiding one driver moves the others.
    Candidates platform =
        those(all, [&](const auto& d) { return trim(d.platform_name) == assigned.opencl_platform_name; });
    platform = preferring(platform, [&](const auto& d) { return d.platform_index == assigned.opencl_platform_index; });
    platform = those(platform, [&](const auto& d) {
        return d.platform_index == platform.front()->platform_index && (d.is_gpu || assigned.gpu_type == "opencl_cpu");
    });
    return at(platform, assigned.gpu_opencl_dev_index);
}

Choice missing(Fault::Kind kind, std::string message) {
    return tl::unexpected(Fault{kind, std::move(message)});
}

Choice choose_from(Backend backend, const std::string& id) {
    const auto devices = list_devices(api_of(backend));
    if (!devices) return missing(Fault::Kind::unsuited, devices.error().message);
    const DeviceInfo* const device =
        id.empty() ? preferring(all_of(*devices), [](const auto& d) { return d.is_gpu; })[0] : find_named(*devices, id);
    if (device != nullptr) return *device;
    return missing(Fault::Kind::unsuited,
                   fmt::format("no {} device is known as \"{}\"; --list-devices shows those that there are",
                               name_of(backend), id));
}

Choice assigned_on(Backend backend, const AssignedDevice& assigned, const std::function<void*()>& stock_opencl_id) {
    if (assigned.gpu_type.empty() || (backend == Backend::cuda && assigned.gpu_type != "NVIDIA")) {
        return missing(Fault::Kind::unsuited,
                       fmt::format("--backend {} was asked for, but the client gave this task {}", name_of(backend),
                                   assigned.gpu_type.empty() ? "no GPU" : "a device of type " + assigned.gpu_type));
    }
    const auto devices = list_devices(api_of(backend));
    if (!devices) return tl::unexpected(devices.error());
    if (const DeviceInfo* const device = find_assigned(*devices, assigned, stock_opencl_id)) return *device;
    const int number = backend == Backend::cuda ? assigned.gpu_device_num : assigned.gpu_opencl_dev_index;
    return missing(
        Fault::Kind::lost,
        fmt::format("{} does not show the device that this task was given ({} {})", name_of(backend), assigned.gpu_type,
                    assigned.gpu_uuid.empty() ? std::to_string(number) : assigned.gpu_uuid));
}

}  // namespace

std::string_view name_of(Backend backend) {
    if (backend == Backend::cuda) return "cuda";
    return backend == Backend::opencl ? "opencl" : "cpu";
}

Backend backend_of(Api api) {
    return api == Api::cuda ? Backend::cuda : Backend::opencl;
}

std::string device_id(const DeviceInfo& device) {
    if (!device.uuid.empty()) return (device.is_nvidia ? "GPU-" : "") + device.uuid;
    if (!device.pci_address.empty()) return device.pci_address;
    return fmt::format("{}#{}", device.platform_name, device.index);
}

std::string describe_devices() {
    std::string text;
    for (const Backend backend : {Backend::cuda, Backend::opencl}) {
        const auto devices = list_devices(api_of(backend));
        if (!devices) text += fmt::format("{}: none ({})\n", name_of(backend), printable(devices.error().message));
        for (std::size_t i = 0; devices && i < devices->size(); ++i) {
            const DeviceInfo& device = (*devices)[i];
            text += fmt::format("{} {}: {} ({})\n", name_of(backend), i, printable(device.name),
                                printable(device_id(device)));
        }
    }
    return text + fmt::format("cpu: {} threads\n", kernels::usable_processors());
}

const DeviceInfo* find_named(Devices devices, std::string_view id) {
    const Candidates all = all_of(devices);
    if (const auto place = parse_integer(id)) return at(all, *place);
    const Candidates exact = those(all, [&](const DeviceInfo& d) {
        return device_id(d) == id || (!d.pci_address.empty() && bare_pci(d.pci_address) == bare_pci(id));
    });
    if (!exact.empty()) return exact.front();
    const Candidates begun =
        those(all, [&](const auto& d) { return !d.uuid.empty() && d.uuid.starts_with(bare_uuid(id)); });
    return !begun.empty() && those(begun, [&](const auto& d) { return d.uuid != begun[0]->uuid; }).empty() ? begun[0]
                                                                                                           : nullptr;
}

const DeviceInfo* find_assigned(Devices devices, const AssignedDevice& assigned,
                                const std::function<void*()>& stock_opencl_id) {
    if (devices.empty()) return nullptr;
    const auto has_uuid = [&](const DeviceInfo& d) { return !d.uuid.empty() && !assigned.gpu_uuid.empty(); };
    const auto has_pci = [&](const DeviceInfo& d) {
        return !d.pci_address.empty() && !assigned.gpu_pci_address.empty();
    };
    Candidates same =
        those(all_of(devices), [&](const auto& d) { return has_uuid(d) && d.uuid == bare_uuid(assigned.gpu_uuid); });
    if (same.empty()) {
        same = those(all_of(devices), [&](const DeviceInfo& d) {
            return !has_uuid(d) && has_pci(d) && bare_pci(d.pci_address) == bare_pci(assigned.gpu_pci_address);
        });
    }
    // Two drivers may offer one card.
    same = preferring(same, [&](const auto& d) { return trim(d.platform_name) == assigned.opencl_platform_name; });
    if (!same.empty()) return same.front();

    const DeviceInfo* const numbered = by_numbers(devices, assigned, stock_opencl_id);
    return numbered != nullptr && !has_uuid(*numbered) && !has_pci(*numbered) ? numbered : nullptr;
}

Choice choose_alone(const Options& options) {
    if (options.backend == Backend::cpu) {
        if (options.device.empty() || options.device == "0" || options.device == "cpu") return std::nullopt;
        return missing(Fault::Kind::unsuited, "the cpu back end has no devices to choose from; leave out --device");
    }
    if (options.backend) return choose_from(*options.backend, options.device);
    if (Choice card = choose_from(Backend::cuda, options.device); card && !(*card)->too_old) return card;
    Choice device = choose_from(Backend::opencl, options.device);
    // The CPU back end is much faster than OpenCL on a CPU.
    if (options.device.empty() && !(device && (*device)->is_gpu)) return std::nullopt;
    return device;
}

Choice choose_assigned(const Options& options, const AssignedDevice& assigned,
                       const std::function<void*()>& stock_opencl_id) {
    if (options.backend == Backend::cpu || (!options.backend && assigned.gpu_type.empty())) return std::nullopt;
    if (options.backend) return assigned_on(*options.backend, assigned, stock_opencl_id);
    // OpenCL also serves an NVIDIA card, or a driver, that is too old for our CUDA code.
    Choice card = assigned_on(Backend::cuda, assigned, stock_opencl_id);
    const bool unsuited = card ? (*card)->too_old : card.error().kind == Fault::Kind::unsuited;
    return unsuited ? assigned_on(Backend::opencl, assigned, stock_opencl_id) : card;
}

}  // namespace holdfast::runtime
