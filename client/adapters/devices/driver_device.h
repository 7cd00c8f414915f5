// What one driver says about one card.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "client/adapters/devices/probe_protocol.h"
#include "client/core/model/card.h"

namespace holdfast::device {

struct DriverDevice {
    std::string name;
    std::string uuid;
    std::string pci_address;
    std::string driver_version;
    std::uint64_t memory_bytes = 0;
    bool exclusive_mode = false;
    bool cpu = false;
    int major = 0;  // NVIDIA's compute capability, as its OpenCL driver tells it
    int minor = 0;
    int lanes = 0;       // of one of AMD's compute units
    std::string serial;  // by which ROCm's mask knows an AMD card
    std::string node;    // the name of an NVIDIA card's file in /dev
    std::optional<CudaInfo> cuda;
    std::optional<OpenClInfo> opencl;
};

Record to_record(const DriverDevice& driver_device);
DriverDevice to_driver_device(const Record& record);

Resource resource_of(const DriverDevice& driver_device);

// Whether one driver, in two processes, means the same card. A position counts only where there is nothing better.
bool same_card(const DriverDevice& a, const DriverDevice& b);

using UuidBytes = std::array<unsigned char, 16>;

std::string uuid_text(const UuidBytes& bytes);  // 8-4-4-4-12; empty if all are zero
std::string pci_text(unsigned domain, unsigned bus, unsigned device, unsigned function);
std::string pci_text(std::string_view driver_spelling);  // empty if it is no address

// A card's peak speed, estimated as the stock client does, since servers size work by it.
double peak_flops(const DriverDevice& driver_device);

// Why that is only a guess; empty if it is not.
std::string speed_warning(const DriverDevice& driver_device);

}  // namespace holdfast::device
