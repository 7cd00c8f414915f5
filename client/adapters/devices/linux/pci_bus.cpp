#include "client/adapters/devices/pci_bus.h"

#include "api/os/lookup.h"

namespace holdfast::device {
namespace {

std::string_view resource_of_vendor(const std::string& vendor) {
    if (vendor == "10de") return resource::nvidia;
    if (vendor == "1002") return resource::amd;
    return vendor == "8086" ? resource::intel : "";
}

std::string hex_attribute(const Path& file) {
    const std::string text = read_attribute(file);
    return text.starts_with("0x") ? text.substr(2) : text;
}

}  // namespace

std::vector<BusCard> scan_bus(const Path& root) {
    std::vector<BusCard> cards;
    for (const std::string& address : names_in(pci_directory(root, ""))) {
        const Path directory = pci_directory(root, address);
        const std::string kind = hex_attribute(directory / "class");
        const bool display = kind.starts_with("03");
        if (!display && !kind.starts_with("12")) continue;
        const std::string vendor = hex_attribute(directory / "vendor");
        BusCard card{address, Resource(resource_of_vendor(vendor)), vendor + ":" + hex_attribute(directory / "device")};
        // AMD's cards without a display are accelerators to PCI; Intel's accelerators are not cards.
        if (card.resource.empty() || (!display && card.resource != resource::amd)) continue;
        std::error_code unbound;
        card.kernel_driver = std::filesystem::read_symlink(directory / "driver", unbound).filename();
        card.nodes = names_in(directory / "drm");
        cards.push_back(std::move(card));
    }
    return cards;
}

Path pci_directory(const Path& root, const std::string& address) {
    return root / "sys/bus/pci/devices" / address;
}

}  // namespace holdfast::device
