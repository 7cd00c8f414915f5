#include "api/runtime/device_choice.h"

#include <gtest/gtest.h>

namespace holdfast::runtime {
namespace {

using kernels::Api;
using kernels::DeviceInfo;

std::string name_or_none(const DeviceInfo* device) {
    return device != nullptr ? device->name : "none";
}

std::string assigned(const std::vector<DeviceInfo>& devices, const AssignedDevice& wanted, void* stock = nullptr) {
    return name_or_none(find_assigned(devices, wanted, [stock] { return stock; }));
}

std::vector<DeviceInfo> two_cards() {
    return {{.index = 0, .name = "first", .uuid = "aa11-00", .pci_address = "0000:3b:00.0", .is_nvidia = true},
            {.index = 1, .name = "second", .uuid = "aa22-00", .pci_address = "0000:01:00.0", .is_nvidia = true}};
}

TEST(DeviceChoice, IdentityBeatsNumbers) {
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 0, 0, 1, "GPU-AA22-00"}), "second");
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 0, 0, 1, "", "0000:01:00.0"}), "second");
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 1, 0, 1}), "second");
}

TEST(DeviceChoice, NeverTakesAnotherCardForAMissingOne) {
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 0, 0, 1, "GPU-aa33-00"}), "none");
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 0, 0, 1, "GPU-aa33-00", "0000:3b:00.0"}), "none");
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 0, 0, 1, "", "0000:02:00.0"}), "none");
    EXPECT_EQ(assigned(two_cards(), {"NVIDIA", 2, 0, 1}), "none");
    EXPECT_EQ(assigned(two_cards(), {"ATI", 0, 0, 1}), "none");
}

TEST(DeviceChoice, CountsWithinTheNamedPlatform) {
    int handle = 0;
    const auto device = [](const char* name, const char* platform, int platform_index, bool gpu, void* id) {
        return DeviceInfo{.api = Api::opencl,
                          .name = name,
                          .platform_name = platform,
                          .platform_index = platform_index,
                          .is_gpu = gpu,
                          .opencl_id = id};
    };
    int other = 0;
    const std::vector devices{device("mesa", "Mesa", 0, true, &handle), device("host", "AMD", 1, false, &other),
                              device("radeon", "AMD", 1, true, &other), device("twin", "AMD", 2, true, &other)};
    EXPECT_EQ(assigned(devices, {"ATI", 0, 0, 1, "", "", "AMD", 1}), "radeon");
    EXPECT_EQ(assigned(devices, {"ATI", 0, 0, 1, "", "", "AMD", 2}), "twin");
    EXPECT_EQ(assigned(devices, {"ATI", 0, 0, 1, "", "", "AMD", 0}), "radeon");
    EXPECT_EQ(assigned(devices, {"opencl_cpu", 0, 0, 1, "", "", "AMD", 1}), "host");
    EXPECT_EQ(assigned(devices, {"ATI", 0, 1, 1, "", "", "AMD", 1}), "none");
    EXPECT_EQ(assigned(devices, {"ATI", 0, 0, 1, "", "", "Intel", 0}), "none");
    EXPECT_EQ(assigned(devices, {"ATI", 0, 0, 1}, &handle), "mesa");
}

TEST(DeviceChoice, UsersNameADeviceInManyWays) {
    const auto cards = two_cards();
    for (const char* id : {"1", "GPU-aa22-00", "GPU-AA2", "aa22", "0000:01:00.0", "00000000:01:00.0", "01:00.0"}) {
        EXPECT_EQ(name_or_none(find_named(cards, id)), "second") << id;
    }
    for (const char* id : {"2", "-1", "GPU-aa", "0001:01:00.0", "x"}) EXPECT_EQ(find_named(cards, id), nullptr) << id;
}

}  // namespace
}  // namespace holdfast::runtime
