#include "client/core/policy/recovery/device_health.h"

#include <fmt/core.h>

#include <algorithm>

namespace holdfast {
namespace {

struct Xid {
    int number;
    XidKind kind;
    std::string_view meaning;
};

constexpr Xid xids[] = {
    {8, XidKind::application, "stopped processing"},
    {11, XidKind::application, "bad command stream"},
    {13, XidKind::application, "engine exception"},
    {31, XidKind::application, "memory fault"},
    {32, XidKind::card, "PCIe transfer fault"},
    {43, XidKind::application, "software fault"},
    {45, XidKind::harmless, "clean-up"},
    {48, XidKind::card, "double-bit memory error"},
    {62, XidKind::card, "controller halt"},
    {63, XidKind::warning, "memory remapped"},
    {64, XidKind::card, "memory remapping failed"},
    {74, XidKind::card, "NVLink error"},
    {79, XidKind::card, "fallen off the bus"},
    {92, XidKind::warning, "many corrected memory errors"},
    {94, XidKind::application, "contained memory error"},
    {95, XidKind::card, "uncontained memory error"},
    {109, XidKind::application, "context switch timeout"},
    {119, XidKind::card, "firmware timeout"},
    {120, XidKind::card, "firmware error"},
    {140, XidKind::card, "unrecovered memory error"},
};

const Xid* find_xid(int number) {
    const auto* found = std::ranges::find_if(xids, [&](const Xid& x) { return x.number == number; });
    return found == std::end(xids) ? nullptr : found;
}

}  // namespace

ProbeResult worse_of(const ProbeResult& one, const ProbeResult& other) {
    return other.verdict > one.verdict ? other : one;
}

void mark_suspect(Device& device, MonoTime now) {
    if (device.health != Health::usable) return;
    device.health = Health::suspect;
    device.unusable_since = now;
}

void apply_probe_result(Device& device, const ProbeResult& result, MonoTime now) {
    if (device.health == Health::usable || device.health == Health::absent) device.unusable_since = now;
    switch (result.verdict) {
        case ProbeResult::Verdict::passed: device.health = Health::usable; break;
        case ProbeResult::Verdict::occupied: device.health = Health::occupied; break;
        case ProbeResult::Verdict::failed: device.health = Health::out; break;
    }
    device.health_detail = result.detail;
}

Seconds probe_interval(Seconds unusable_for) {
    return unusable_for < Seconds(60) ? Seconds(2) : std::min(unusable_for / 15, Seconds(60));
}

MonoTime next_probe_time(const Device& device, MonoTime last_probe, bool work_waits) {
    const Seconds interval = probe_interval(last_probe - device.unusable_since);
    return last_probe + (work_waits ? interval : interval * 10);
}

XidKind kind_of_xid(int xid) {
    const Xid* known = find_xid(xid);
    return known ? known->kind : XidKind::application;
}

bool is_program_fault(int xid) {
    return xid == 13 || xid == 31 || xid == 43;
}

std::string describe_xid(int xid) {
    const Xid* known = find_xid(xid);
    return known ? fmt::format("Xid {} ({})", xid, known->meaning) : fmt::format("Xid {}", xid);
}

double resume_temperature(double limit_celsius) {
    return limit_celsius - 5;
}

bool is_too_hot(double celsius, double limit_celsius, bool was_too_hot) {
    if (limit_celsius <= 0) return false;
    return was_too_hot ? celsius > resume_temperature(limit_celsius) : celsius >= limit_celsius;
}

}  // namespace holdfast
