#include "client/adapters/devices/merge.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/adapters/devices/driver_device.h"
#include "client/core/model/device.h"

namespace holdfast::device {
namespace {

std::string slug(std::string_view text) {
    std::string out;
    for (const char character : to_lower(text)) {
        const bool plain = (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9');
        if (plain || !out.ends_with('-')) out += plain ? character : '-';
    }
    return out.ends_with('-') ? out.substr(0, out.size() - 1) : out;
}

// Lower is better: applications are tested on the vendor's own driver.
int rank(const PlatformDevice& shown) {
    const std::string name = to_lower(shown.driver_device.opencl->platform_name);
    if (contains(name, "rusticl")) return 1;
    return contains(name, "clover") || contains(name, "portable computing") ? 2 : 0;
}

std::string positional_id(const DriverDevice& driver_device) {
    if (driver_device.cuda) return slug(fmt::format("cuda-{}-{}", driver_device.name, driver_device.cuda->ordinal));
    return slug(
        fmt::format("{}-{}-{}", driver_device.opencl->platform_name, driver_device.name, driver_device.opencl->index));
}

// The same device with the position that it has when no mask is set.
DriverDevice without_masks(const Source& source, const DriverDevice& driver_device) {
    for (const DriverDevice& other : source.unmasked) {
        if (same_card(other, driver_device)) return other;
    }
    return driver_device;
}

// ocl-icd puts first the platforms that have most GPUs.
std::vector<const Source*> in_loader_order(const std::vector<Source>& sources) {
    std::vector<const Source*> ordered;
    for (const Source& source : sources) {
        if (source.api == Api::opencl && !source.unmasked.empty()) ordered.push_back(&source);
    }
    const auto gpus = [](const Source* source) {
        return std::ranges::count_if(source->unmasked, [](auto& one) { return !one.cpu; });
    };
    std::ranges::stable_sort(ordered, [&](auto* a, auto* b) { return gpus(a) > gpus(b); });
    return ordered;
}

class Merger {
public:
    Merger(const std::vector<BusCard>& bus, const Search& search) : bus_(bus), search_(search) {}

    void add_cuda(const Source& source) {
        for (const DriverDevice& driver_device : source.report.driver_devices) {
            KnownCard& known = add(driver_device, driver_device.pci_address);
            known.cuda = without_masks(source, driver_device);
        }
    }

    void add_opencl(const Source& source, int first_platform_index, bool anonymous) {
        for (const DriverDevice& seen : source.report.driver_devices) {
            PlatformDevice shown{source.icd, without_masks(source, seen)};
            const Resource kind = resource_of(seen);
            const std::string address = seen.pci_address.empty() ? only_address(kind) : seen.pci_address;
            if ((seen.cpu && !search_.cpu_opencl) || anonymous != (address.empty() && seen.uuid.empty())) continue;
            shown.among_its_vendor =
                static_cast<int>(std::ranges::count_if(source.unmasked, [&](const DriverDevice& other) {
                    return resource_of(other) == kind && other.opencl->index < shown.driver_device.opencl->index;
                }));
            shown.driver_device.opencl->platform_index += first_platform_index;
            KnownCard* known = find(shown, address);
            // A card that this platform cannot name is most likely one that another platform has named.
            if (!known && anonymous && has_card_elsewhere(kind, source.icd)) continue;
            (known ? *known : add(seen, address)).opencl.push_back(std::move(shown));
        }
    }

    // NVML adds to cards but makes none: it obeys no mask, and nothing can compute through it.
    void add_nvml(const Source& source) {
        for (const DriverDevice& driver_device : source.report.driver_devices) {
            for (KnownCard& known : merged_.cards) {
                Card& card = known.card;
                if (!matches(card, driver_device.uuid, driver_device.pci_address)) continue;
                if (card.uuid.empty()) card.uuid = driver_device.uuid;
                if (card.pci_address.empty()) card.pci_address = driver_device.pci_address;
                card.driver_version = driver_device.driver_version;
                card.exclusive_mode = card.exclusive_mode || driver_device.exclusive_mode;
                if (!driver_device.node.empty()) known.nodes.push_back(driver_device.node);
            }
        }
    }

    Merged finish() {
        std::map<DeviceId, int> uses;
        for (KnownCard& known : merged_.cards) {
            std::ranges::stable_sort(
                known.opencl, [](const PlatformDevice& a, const PlatformDevice& b) { return rank(a) < rank(b); });
            identify(known);
            if (const int earlier = uses[known.card.id]++; earlier > 0) known.card.id += fmt::format("-{}", earlier);
            apply_platform_choice(known);
            describe(known);
        }
        return std::move(merged_);
    }

private:
    static bool matches(const Card& card, const std::string& uuid, const std::string& address) {
        return (!address.empty() && address == card.pci_address) || (uuid.starts_with("GPU-") && uuid == card.uuid);
    }

    KnownCard& add(const DriverDevice& driver_device, const std::string& address) {
        Card card{.resource = resource_of(driver_device), .uuid = driver_device.uuid, .pci_address = address};
        for (const KnownCard& known : merged_.cards) card.stock_number += known.card.resource == card.resource ? 1 : 0;
        return merged_.cards.emplace_back(KnownCard{.card = std::move(card)});
    }

    // Two devices of one driver stay apart even at one address, as the tiles of a large card do.
    KnownCard* find(const PlatformDevice& shown, const std::string& address) {
        for (KnownCard& known : merged_.cards) {
            bool same = matches(known.card, shown.driver_device.uuid, address);
            bool sibling = false;
            for (const PlatformDevice& other : known.opencl) {
                same = same || same_card(other.driver_device, shown.driver_device);
                sibling = sibling || (other.icd == shown.icd && other.driver_device.opencl->platform_index ==
                                                                    shown.driver_device.opencl->platform_index);
            }
            if (same && !sibling) return &known;
        }
        return nullptr;
    }

    bool has_card_elsewhere(const Resource& kind, const Icd& icd) const {
        return std::ranges::any_of(merged_.cards, [&](const KnownCard& known) {
            return known.card.resource == kind && (known.opencl.empty() || known.opencl.front().icd != icd);
        });
    }

    std::string only_address(const Resource& kind) const {
        const auto of_kind = [&](const BusCard& card) { return card.resource == kind; };
        if (std::ranges::count_if(bus_, of_kind) != 1) return {};
        return std::ranges::find_if(bus_, of_kind)->address;
    }

    // Only NVIDIA's drivers agree on a UUID, and no two platforms agree on a model's name. So other cards are known
    // by what the kernel says, which stays the same whichever drivers are installed.
    void identify(KnownCard& known) const {
        Card& card = known.card;
        std::string model = card.resource;
        for (const BusCard& on_bus : bus_) {
            if (on_bus.address != card.pci_address) continue;
            model = on_bus.model;
            known.nodes.insert(known.nodes.end(), on_bus.nodes.begin(), on_bus.nodes.end());
        }
        if (card.uuid.starts_with("GPU-") || (!card.uuid.empty() && card.pci_address.empty())) {
            card.id = card.uuid;
        } else if (!card.pci_address.empty()) {
            card.id = fmt::format("{}-{}", card.pci_address, slug(model));
        } else {
            card.id = positional_id(known.cuda ? *known.cuda : known.opencl.front().driver_device);
        }
    }

    void apply_platform_choice(KnownCard& known) {
        for (const PlatformChoice& choice : search_.platforms) {
            if (choice.platform.empty() || !names_card(choice.card, known.card, known.card.stock_number)) continue;
            const auto chosen = std::ranges::find_if(known.opencl, [&](const PlatformDevice& shown) {
                return contains(to_lower(shown.driver_device.opencl->platform_name), to_lower(choice.platform));
            });
            if (chosen != known.opencl.end()) {
                std::rotate(known.opencl.begin(), chosen, chosen + 1);
            } else {
                merged_.remarks.push_back(fmt::format(
                    "No OpenCL platform with \"{}\" in its name shows the card {}, so that choice is ignored.",
                    printable(choice.platform), known.card.id));
            }
        }
    }

    static void describe(KnownCard& known) {
        Card& card = known.card;
        const DriverDevice& main = known.cuda ? *known.cuda : known.opencl.front().driver_device;
        card.name = main.name;
        card.memory_bytes = static_cast<double>(main.memory_bytes);
        card.peak_flops = peak_flops(main);
        card.speed_warning = speed_warning(main);
        card.exclusive_mode = card.exclusive_mode || main.exclusive_mode;
        card.cuda = main.cuda;
        if (known.opencl.empty()) return;

        const DriverDevice& chosen = known.opencl.front().driver_device;
        card.opencl = chosen.opencl;
        if (!card.uuid.starts_with("GPU-")) card.uuid = chosen.uuid;  // what a task on that platform will see
        if (card.driver_version.empty()) card.driver_version = chosen.driver_version;
        for (const PlatformDevice& shown : known.opencl) {
            const std::string& name = shown.driver_device.opencl->platform_name;
            auto& others = card.other_platforms;
            if (name != card.opencl->platform_name && std::ranges::count(others, name) == 0) {
                others.push_back(name);
            }
        }
    }

    const std::vector<BusCard>& bus_;
    const Search& search_;
    Merged merged_;
};

}  // namespace

Merged merge(const std::vector<Source>& sources, const std::vector<BusCard>& bus, const Search& search) {
    // Cards are numbered as they are met, which is the stock client's order: CUDA's, then the loader's.
    Merger merger(bus, search);
    for (const Source& source : sources) {
        if (source.api == Api::cuda) merger.add_cuda(source);
    }
    for (const bool anonymous : {false, true}) {
        int platforms = 0;
        for (const Source* source : in_loader_order(sources)) {
            merger.add_opencl(*source, platforms, anonymous);
            platforms += source->unmasked.back().opencl->platform_index + 1;
        }
    }
    for (const Source& source : sources) {
        if (source.api == Api::nvml) merger.add_nvml(source);
    }
    return merger.finish();
}

}  // namespace holdfast::device
