// A card of the fake drivers.
#pragma once

#include <array>
#include <cstdio>
#include <string>

namespace holdfast::test {

enum class Vendor { nvidia, amd, intel };

struct FakeCard {
    int slot = 0;  // 0 to 63; fixes the UUID and the PCI address, and names the card in calls to FakeGpus
    Vendor vendor = Vendor::nvidia;
    std::string name = "NVIDIA RTX A5000";
    int major = 8;
    int minor = 6;
    int mebibytes = 24564;
    int units = 64;  // multiprocessors or compute units
    int clock_mhz = 1695;
};

inline FakeCard amd_card(int slot) {
    return {slot, Vendor::amd, "AMD Radeon RX 6800", 0, 0, 16368, 60, 2105};
}

inline FakeCard intel_card(int slot) {
    return {slot, Vendor::intel, "Intel(R) Arc(TM) A750 Graphics", 0, 0, 8128, 448, 2400};
}

inline std::string pci_address_of(int slot) {
    std::array<char, 32> text{};
    std::snprintf(text.data(), text.size(), "0000:%02x:00.0", slot + 1);
    return text.data();
}

inline std::array<unsigned char, 16> uuid_bytes_of(int slot) {
    std::array<unsigned char, 16> bytes{};
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<unsigned char>(0xc0 + slot + 17 * i);
    return bytes;
}

// "GPU-c0d1e2f3-…": an NVIDIA card's UUID, and so its identity.
inline std::string uuid_of(int slot) {
    std::string text = "GPU";
    int at = 0;
    for (const unsigned char byte : uuid_bytes_of(slot)) {
        if (at == 0 || (at >= 4 && at <= 10 && at % 2 == 0)) text += '-';
        text += "0123456789abcdef"[byte / 16];
        text += "0123456789abcdef"[byte % 16];
        ++at;
    }
    return text;
}

// An AMD card's unique_id in sysfs. ROCm's mask takes it after "GPU-".
inline std::string amd_serial_of(int slot) {
    return "5e71a100000000" + pci_address_of(slot).substr(5, 2);
}

}  // namespace holdfast::test
