// What a probe's result, an Xid or a temperature means for a card, and when to test it again.
// The engine and `holdfast run` both go by these rules.
#pragma once

#include <string>

#include "client/core/model/device.h"

namespace holdfast {

// Failed is worse than occupied, and occupied than passed. Of equals, the first.
ProbeResult worse_of(const ProbeResult& one, const ProbeResult& other);

// Both change only `health`, `health_detail` and `unusable_since`, which stays from the first trouble until a pass.
void mark_suspect(Device& device, MonoTime now);  // a usable card takes no new task until it has passed a probe
void apply_probe_result(Device& device, const ProbeResult& result, MonoTime now);

// The back-off between probes of a card that has been unusable for so long, while work waits for it.
Seconds probe_interval(Seconds unusable_for);

// For a card that is not usable. With no work waiting for it, it is tested a tenth as often.
MonoTime next_probe_time(const Device& device, MonoTime last_probe, bool work_waits);

// Only a probe decides a card's health; an Xid says whether one is needed.
enum class XidKind {
    harmless,     // clean-up after a killed process: ignore it
    warning,      // report it and carry on
    application,  // a context died, and the card is probably healthy: test it
    card,         // the card needs a reset, or worse: test it, and expect nothing more of its programs
};

XidKind kind_of_xid(int xid);
bool is_program_fault(int xid);     // a kernel's own bad access or instruction, and so no sign of a driver reset
std::string describe_xid(int xid);  // "Xid 79 (fallen off the bus)"

// A card is too hot from its limit on, until it has cooled to the resume temperature. A limit of 0 is none.
double resume_temperature(double limit_celsius);
bool is_too_hot(double celsius, double limit_celsius, bool was_too_hot);

}  // namespace holdfast
