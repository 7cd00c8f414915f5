#include "client/adapters/devices/driver_device.h"
#include "client/adapters/supervision/linux/kernel_support.h"
#include "tests/client/adapters/devices/fake_host.h"

namespace holdfast::test {
namespace {

using Lines = std::vector<std::string>;

std::vector<FakeCard> shuffled() {
    return {{.slot = 2}, {.slot = 0}, {.slot = 1}};
}

// "PLATFORM ADDRESS" for each device that the OpenCL loader shows in the view.
Lines opencl_shows(const FakeHost& host, const CardView& view) {
    const Ended listed = run(host.as_task(view.environment, {program("holdfast-probe"), "list", "opencl"}));
    Lines shown;
    for (const std::string_view line : split(listed.out, '\n')) {
        const device::DriverDevice driver_device = to_driver_device(device::Record::parse(line));
        if (driver_device.opencl)
            shown.push_back(driver_device.opencl->platform_name.substr(0, 3) + " " + driver_device.pci_address);
    }
    return shown;
}

TEST(View, AnApplicationThatAlwaysTakesDeviceZeroGetsItsOwnCard) {
    FakeHost host(shuffled());
    host.discover();
    const CardView view = host.view({uuid_of(1)}).value();
    EXPECT_EQ(view.environment.at("CUDA_VISIBLE_DEVICES"), uuid_of(1));
    EXPECT_EQ(view.environment.at("OCL_ICD_FILENAMES"), "libnvidia-opencl.so.1");
    EXPECT_EQ(view.device_numbers, std::vector{0});
    EXPECT_EQ(view.opencl_device_index, 0);
    EXPECT_EQ(view.weakened, "");
    EXPECT_EQ(host.lands_on(view.environment, 0), 1);
    EXPECT_EQ(host.lands_on(view.environment, 1), std::nullopt);
    EXPECT_EQ(opencl_shows(host, view), Lines{"NVI 0000:02:00.0"});
}

TEST(View, TwoCardsAreCountedAsEachDriverCountsThem) {
    FakeHost host(shuffled());
    host.discover();
    const CardView view = host.view({uuid_of(2), uuid_of(1)}).value();
    EXPECT_EQ(view.device_numbers, (std::vector{0, 1}));
    EXPECT_EQ(host.lands_on(view.environment, 0), 2);
    EXPECT_EQ(opencl_shows(host, view).at(view.opencl_device_index), "NVI 0000:03:00.0");
}

TEST(View, AHostNumberWorksAsAMaskAndAsAnArgument) {
    FakeHost host(shuffled(), {{"CUDA_VISIBLE_DEVICES", "2,0"}});
    host.discover();
    for (const int slot : {1, 2}) {
        const CardView view = host.view({uuid_of(slot)}, Numbering::host).value();
        const int number = view.device_numbers.at(0);
        EXPECT_EQ(view.weakened, "");
        EXPECT_EQ(host.lands_on(view.environment, number), slot);
        Variables exported = view.environment;
        exported["CUDA_VISIBLE_DEVICES"] = std::to_string(number);
        EXPECT_EQ(host.lands_on(exported, 0), slot);
        exported["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
        EXPECT_EQ(host.lands_on(exported, 0), slot);
    }
}

TEST(View, FallsBackToTheHostsNumbersWhenUuidsAreRefused) {
    FakeHost host(shuffled(), {{"CUDA_VISIBLE_DEVICES", "2"}});
    host.discover();
    host.gpus.set(HostFault::uuid_masks_refused);
    const CardView view = host.view({uuid_of(1)}).value();
    EXPECT_FALSE(contains(view.weakened, "visible"));
    EXPECT_EQ(host.lands_on(view.environment, 0), 1);
}

TEST(View, AnIgnoredMaskIsReportedAndTheNumberStillFits) {
    FakeHost host(shuffled());
    host.gpus.set(HostFault::masks_ignored);
    host.discover();
    const CardView view = host.view({uuid_of(1)}).value();
    EXPECT_SAYS(view.weakened, "other cards stay visible");
    EXPECT_EQ(host.lands_on(view.environment, view.device_numbers.at(0)), 1);
    EXPECT_EQ(opencl_shows(host, view).at(view.opencl_device_index), "NVI 0000:02:00.0");
    EXPECT_SAYS(host.view({}).value().weakened, "other cards stay visible");
}

TEST(View, AmdAndIntelTasksSeeOneCardOnOnePlatform) {
    FakeHost host({amd_card(1), amd_card(0), amd_card(2), intel_card(3), intel_card(4)},
                  {{"GPU_DEVICE_ORDINAL", "1,2"}});
    host.gpus.install(Driver::mesa);
    const Discovery found = host.discover({.platforms = {{pci_address_of(1), "rusticl"}}});
    const std::map<int, std::string> platforms = {{0, "AMD"}, {1, "rus"}, {2, "AMD"}, {4, "Int"}};
    for (const auto& [slot, platform] : platforms) {
        const CardView view = host.view({in_slot(found, slot).id}).value();
        EXPECT_EQ(opencl_shows(host, view), Lines{platform + " " + pci_address_of(slot)});
        EXPECT_EQ(view.opencl_device_index, 0);
        EXPECT_FALSE(contains(view.weakened, "visible"));
    }
    EXPECT_EQ(host.view({in_slot(found, 2).id})->environment.at("ROCR_VISIBLE_DEVICES"), "GPU-" + amd_serial_of(2));
}

TEST(View, CudasMaskDoesNotHideAnAmdCardFromHip) {
    FakeHost host({{.slot = 0}, amd_card(1)});
    const CardView view = host.view({in_slot(host.discover(), 1).id}).value();
    EXPECT_EQ(view.environment.at("CUDA_VISIBLE_DEVICES"), std::nullopt);
    EXPECT_SAYS(view.weakened, "HIP");
}

TEST(View, WithNoCardsHidesThemAllEvenBeforeADiscovery) {
    FakeHost host({{.slot = 0}, amd_card(1), intel_card(2)});
    host.gpus.install(Driver::mesa);
    const CardView view = host.view({}).value();
    EXPECT_EQ(view.weakened, "");
    EXPECT_EQ(host.lands_on(view.environment, 0), std::nullopt);
    EXPECT_EQ(opencl_shows(host, view), Lines());
    EXPECT_EQ(opencl_shows(host, {}).size(), 4U);
}

TEST(View, DeniesTheOtherCardsNodesUnlessItIsNumberedAsTheHost) {
    if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
    FakeHost host({{.slot = 0}, {.slot = 1}, amd_card(2)});
    const DeviceId amd = in_slot(host.discover(), 2).id;
    const std::string dev = host.gpus.root() / "dev";
    EXPECT_EQ(host.view({uuid_of(1)})->denied_nodes, (Lines{dev + "/dri/renderD130", dev + "/nvidia0"}));
    EXPECT_EQ(host.view({amd})->denied_nodes, (Lines{dev + "/nvidia0", dev + "/nvidia1"}));
    EXPECT_EQ(host.view({})->denied_nodes.size(), 3U);
    EXPECT_EQ(host.view({uuid_of(1)}, Numbering::host)->denied_nodes, Lines());
}

TEST(View, GivesUpDenyingNodesBeforeItGivesUpAMask) {
    if (landlock_abi() < least_landlock_abi) GTEST_SKIP() << "this kernel has no Landlock";
    FakeHost host;
    host.discover();
    host.gpus.set(HostFault::uuid_masks_refused);
    const CardView view = host.view({uuid_of(1)}).value();
    EXPECT_EQ(view.environment.at("CUDA_VISIBLE_DEVICES"), "1");
    EXPECT_EQ(view.denied_nodes, Lines());
    EXPECT_SAYS(view.weakened, "device files stay open, because without them CUDA does not show the card");
    EXPECT_EQ(host.lands_on(view.environment, 0), 1);
}

TEST(View, IsAnErrorWhenNothingShowsTheCard) {
    FakeHost host;
    host.discover();
    host.gpus.set(1, CardFault::gone);
    EXPECT_SAYS(host.view({uuid_of(1)}).error().message, "CUDA does not show the card " + uuid_of(1));
    EXPECT_SAYS(host.view({"other"}).error().message, "No driver has shown");
}

}  // namespace
}  // namespace holdfast::test
