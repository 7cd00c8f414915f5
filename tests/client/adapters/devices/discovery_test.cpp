#include <set>

#include "tests/client/adapters/devices/fake_host.h"

namespace holdfast::test {
namespace {

TEST(Discovery, JoinsThreeDriversIntoOneCardAndNumbersAsCudaDoes) {
    FakeHost host({{.slot = 11}, {.slot = 2, .name = "Old\tcard", .major = 7, .minor = 5}});
    host.gpus.set(2, CardFault::exclusive);
    const Discovery found = host.discover();
    ASSERT_EQ(found.cards.size(), 2U);
    EXPECT_TRUE(found.unusable.empty());
    EXPECT_EQ(found.driver_faults, std::vector<std::string>());

    const Card& card = in_slot(found, 11);
    EXPECT_EQ(card.id, uuid_of(11));
    EXPECT_EQ(card.uuid, uuid_of(11));
    EXPECT_EQ(card.resource, "NVIDIA");
    EXPECT_EQ(card.name, "NVIDIA RTX A5000");
    EXPECT_EQ(card.stock_number, 0);
    EXPECT_EQ(card.memory_bytes, 24564.0 * 1024 * 1024);
    EXPECT_EQ(card.driver_version, "580.65.06");
    EXPECT_EQ(card.cuda.value().version, 13000);
    EXPECT_EQ(card.opencl.value().index, 1);
    EXPECT_FALSE(card.exclusive_mode);
    EXPECT_EQ(in_slot(found, 2).name, "Old card");
    EXPECT_EQ(in_slot(found, 2).stock_number, 1);
    EXPECT_TRUE(in_slot(found, 2).exclusive_mode);
}

TEST(Discovery, ReckonsPeakSpeedAsStockDoes) {
    FakeHost host({{.slot = 0},
                   {.slot = 1, .major = 7, .minor = 5},
                   {.slot = 2, .major = 8, .minor = 0},
                   {.slot = 3, .major = 17, .minor = 0},
                   {.slot = 4, .clock_mhz = 0},
                   amd_card(5),
                   intel_card(6)});
    const Discovery found = host.discover();
    const std::vector<double> expected = {
        64 * 256 * 1695e6, 64 * 128 * 1695e6, 64 * 128 * 1695e6, 64 * 256 * 1695e6, 100e9,
        60 * 128 * 2105e6, 448 * 8 * 2400e6};
    for (int slot = 0; slot < 7; ++slot) EXPECT_DOUBLE_EQ(in_slot(found, slot).peak_flops, expected[slot]) << slot;
}

TEST(Discovery, CountsEachOfTwelveMixedCardsOnceDespiteRepeatedPlatforms) {
    std::vector<FakeCard> cards = {amd_card(9), amd_card(8), intel_card(10), intel_card(11)};
    for (int slot = 7; slot >= 0; --slot) cards.push_back({.slot = slot});
    FakeHost host(cards);
    host.gpus.install(Driver::mesa);
    host.gpus.add_icd("again.icd", "libamdocl64.so");
    host.gpus.add_icd("by-path.icd", host.environment.at("LD_LIBRARY_PATH").value() + "/libnvidia-opencl.so.1");
    const Discovery found = host.discover();

    std::set<std::string> ids;
    std::set<std::string> numbers;
    for (const Card& card : found.cards) {
        ids.insert(card.id);
        numbers.insert(fmt::format("{} {}", card.resource, card.stock_number));
    }
    EXPECT_EQ(found.cards.size(), 12U);
    EXPECT_EQ(ids.size(), 12U);
    EXPECT_EQ(numbers.size(), 12U);
    for (const char* last : {"NVIDIA 7", "ATI 1", "intel_gpu 1"}) EXPECT_TRUE(numbers.contains(last)) << last;
    EXPECT_EQ(in_slot(found, 8).name, "AMD Radeon RX 6800");
    EXPECT_EQ(in_slot(found, 8).opencl.value().platform_name, "AMD Accelerated Parallel Processing");
    EXPECT_EQ(in_slot(found, 8).other_platforms, std::vector<std::string>{"rusticl"});
    EXPECT_TRUE(in_slot(found, 0).other_platforms.empty());
}

TEST(Discovery, TheUserMayChooseThePlatform) {
    FakeHost host({amd_card(0), amd_card(1)});
    host.gpus.install(Driver::mesa);
    host.gpus.uninstall(Driver::cuda);
    const Discovery found = host.discover({.platforms = {{"01:00.0", "RustiCL"}, {"0000:02:00.0", "Clover"}}});
    EXPECT_EQ(in_slot(found, 0).opencl.value().platform_name, "rusticl");
    EXPECT_SAYS(in_slot(found, 1).opencl.value().platform_name, "AMD");
    EXPECT_SAYS(join(found.driver_faults, " "), "\"Clover\"");
}

TEST(Discovery, IdentityOutlivesAnyOneDriver) {
    FakeHost host({{.slot = 0}, amd_card(1)});
    host.gpus.install(Driver::mesa);
    const Discovery all = host.discover();
    for (const Driver driver : {Driver::cuda, Driver::nvml, Driver::nvidia_opencl, Driver::rocm, Driver::mesa}) {
        host.gpus.set(driver, DetectionFault::crash);
        const Discovery found = host.discover();
        ASSERT_EQ(found.cards.size(), 2U);
        for (const int slot : {0, 1}) EXPECT_EQ(in_slot(found, slot).id, in_slot(all, slot).id);
        ASSERT_EQ(found.driver_faults.size(), 1U);
        EXPECT_SAYS(found.driver_faults[0], "crashed");
        host.gpus.set(driver, DetectionFault::crash, false);
    }
}

TEST(Discovery, AHungDriverCostsOnlyItsOwnCards) {
    FakeHost host({{.slot = 0}, amd_card(1)}, {}, Seconds(4));
    host.gpus.set(Driver::rocm, DetectionFault::hang);
    const Discovery found = host.discover();
    ASSERT_EQ(found.cards.size(), 1U);
    ASSERT_EQ(found.unusable.size(), 1U);
    EXPECT_EQ(found.unusable[0].pci_address, pci_address_of(1));
    EXPECT_SAYS(found.unusable[0].failed_step, "OpenCL (libamdocl64.so) hung");
}

TEST(Discovery, NamesTheStepThatFailedForEachCardOnTheBus) {
    FakeHost host({{.slot = 0}, {.slot = 1}, amd_card(2), intel_card(3)});
    host.gpus.set(HostFault::mismatch);
    std::filesystem::remove(host.gpus.pci_directory(1) / "driver");
    host.gpus.uninstall(Driver::rocm);
    std::filesystem::remove(Path(host.environment.at("LD_LIBRARY_PATH").value()) / "libigdrcl.so");
    const Discovery found = host.discover();
    EXPECT_TRUE(found.cards.empty());
    ASSERT_EQ(found.unusable.size(), 4U);
    EXPECT_SAYS(found.unusable[0].failed_step, "cuInit gave CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)");
    EXPECT_EQ(found.unusable[1].failed_step, "No kernel driver is bound to it.");
    EXPECT_EQ(found.unusable[2].failed_step, "No OpenCL driver for it is installed.");
    EXPECT_EQ(found.unusable[2].name, "AMD card 1002:73bf");
    EXPECT_SAYS(found.unusable[3].failed_step, "libigdrcl.so was not found");
    EXPECT_SAYS(join(found.driver_faults, " "), "Driver/library version mismatch");
}

TEST(Discovery, AnInheritedMaskLimitsIt) {
    FakeHost host({{.slot = 0}, {.slot = 1}}, {{"CUDA_VISIBLE_DEVICES", "1"}});
    const Discovery found = host.discover();
    ASSERT_EQ(found.cards.size(), 1U);
    EXPECT_EQ(found.cards[0].id, uuid_of(1));
    EXPECT_EQ(found.cards[0].stock_number, 0);
    EXPECT_EQ(found.cards[0].cuda.value().ordinal, 1);
    EXPECT_SAYS(found.unusable.at(0).failed_step, "CUDA_VISIBLE_DEVICES");

    const Discovery none = FakeHost({{.slot = 0}}, {{"CUDA_VISIBLE_DEVICES", ""}}).discover();
    EXPECT_TRUE(none.cards.empty());
    EXPECT_TRUE(none.driver_faults.empty());
}

TEST(Discovery, OpenClCanBeSwitchedOff) {
    FakeHost host({{.slot = 0}, amd_card(1)});
    const Discovery found = host.discover({.opencl = false});
    ASSERT_EQ(found.cards.size(), 1U);
    EXPECT_FALSE(found.cards[0].opencl);
    EXPECT_SAYS(found.unusable.at(0).failed_step, "no_opencl");
}

TEST(Discovery, SaysSoWhenTheHelperIsMissing) {
    FakeHost host;
    host.drivers = make_drivers(host.loop, {host.gpus.root() / "no-such-probe", host.environment});
    const Discovery found = host.discover();
    ASSERT_EQ(found.driver_faults.size(), 1U);
    EXPECT_SAYS(found.driver_faults[0], "no-such-probe");
}

TEST(Discovery, TellsTwoPoclDevicesApartByPosition) {
    FakeHost host({}, {{"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd"}, {"POCL_DEVICES", "pthread pthread"}});
    EXPECT_TRUE(host.discover().cards.empty());
    const Discovery found = host.discover({.cpu_opencl = true});
    ASSERT_EQ(found.cards.size(), 2U);
    EXPECT_NE(found.cards[0].id, found.cards[1].id);
    EXPECT_EQ(found.cards[1].resource, "opencl_cpu");
    EXPECT_EQ(found.cards[1].stock_number, 1);
    EXPECT_EQ(host.probe(found.cards[1].id).verdict, ProbeResult::Verdict::passed);
    const CardView view = host.view({found.cards[1].id}).value();
    EXPECT_EQ(view.opencl_device_index, 1);
    EXPECT_EQ(view.opencl_platform_index, 0);
    EXPECT_EQ(view.weakened, "");
}

}  // namespace
}  // namespace holdfast::test
