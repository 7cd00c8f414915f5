#include "client/core/policy/recovery/device_health.h"

#include <gtest/gtest.h>

namespace holdfast {
namespace {

ProbeResult probe_passed() {
    return {ProbeResult::Verdict::passed};
}

ProbeResult probe_occupied() {
    return {ProbeResult::Verdict::occupied, "out of memory"};
}

ProbeResult probe_failed() {
    return {ProbeResult::Verdict::failed, "no context"};
}

MonoTime at_second(double second) {
    return MonoTime() + Seconds(second);
}

TEST(CardHealth, FollowsTheLastProbe) {
    Device device{.health = Health::usable};
    apply_probe_result(device, probe_occupied(), at_second(1));
    EXPECT_EQ(device.health, Health::occupied);
    apply_probe_result(device, probe_failed(), at_second(2));
    EXPECT_EQ(device.health, Health::out);
    EXPECT_EQ(device.health_detail, "no context");
    apply_probe_result(device, probe_passed(), at_second(3));
    EXPECT_EQ(device.health, Health::usable);
    EXPECT_EQ(device.health_detail, "");
}

TEST(CardHealth, TroubleDatesFromItsFirstSign) {
    Device device{.health = Health::usable};
    mark_suspect(device, at_second(10));
    EXPECT_EQ(device.health, Health::suspect);
    apply_probe_result(device, probe_failed(), at_second(11));
    mark_suspect(device, at_second(12));
    EXPECT_EQ(device.health, Health::out);
    EXPECT_EQ(device.unusable_since, at_second(10));

    apply_probe_result(device, probe_passed(), at_second(13));
    apply_probe_result(device, probe_failed(), at_second(14));
    EXPECT_EQ(device.unusable_since, at_second(14));

    Device unseen;
    apply_probe_result(unseen, probe_failed(), at_second(15));
    EXPECT_EQ(unseen.unusable_since, at_second(15));
}

TEST(CardHealth, TheWorstOfSeveralProbesCounts) {
    EXPECT_EQ(worse_of(probe_passed(), probe_occupied()).detail, "out of memory");
    EXPECT_EQ(worse_of(probe_occupied(), probe_failed()).detail, "no context");
    EXPECT_EQ(worse_of(probe_failed(), probe_passed()).detail, "no context");
}

TEST(CardHealth, ProbesBackOffAndAreRarerWithNoWorkWaiting) {
    const Device device{.health = Health::out, .unusable_since = at_second(100)};
    EXPECT_EQ(next_probe_time(device, at_second(110), true), at_second(112));
    EXPECT_EQ(next_probe_time(device, at_second(110), false), at_second(130));
    EXPECT_EQ(next_probe_time(device, at_second(400), true), at_second(420));
    EXPECT_EQ(next_probe_time(device, at_second(90'000), true), at_second(90'060));
}

TEST(CardHealth, XidsAreToldApart) {
    EXPECT_EQ(kind_of_xid(45), XidKind::harmless);
    EXPECT_EQ(kind_of_xid(92), XidKind::warning);
    EXPECT_EQ(kind_of_xid(31), XidKind::application);
    EXPECT_EQ(kind_of_xid(79), XidKind::card);
    EXPECT_EQ(kind_of_xid(9999), XidKind::application);
    EXPECT_TRUE(is_program_fault(31));
    EXPECT_FALSE(is_program_fault(109));
    EXPECT_EQ(describe_xid(79), "Xid 79 (fallen off the bus)");
    EXPECT_EQ(describe_xid(9999), "Xid 9999");
}

TEST(CardHealth, AHotCardMustCoolFiveDegreesBelowItsLimit) {
    EXPECT_FALSE(is_too_hot(79, 80, false));
    EXPECT_TRUE(is_too_hot(80, 80, false));
    EXPECT_TRUE(is_too_hot(76, 80, true));
    EXPECT_FALSE(is_too_hot(75, 80, true));
    EXPECT_FALSE(is_too_hot(120, 0, true));
}

}  // namespace
}  // namespace holdfast
