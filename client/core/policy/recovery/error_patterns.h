// What an application's error text, or a driver's Xid, suggests. Only a probe tests the card.
#pragma once

#include <string>
#include <string_view>

#include "api/base/time.h"

namespace holdfast {

enum class Hint {
    none,
    driver,         // a dead context, a watchdog, a missing or mismatched driver
    unsuitable,     // the program was built for another card
    out_of_memory,  // the card's
};

struct TextHint {
    Hint hint = Hint::none;
    std::string line;            // that gave it, made printable and cut short
    bool program_fault = false;  // of the driver's errors, one that a kernel's own bad access or instruction gives
};

TextHint hint_from_text(std::string_view output);

// The last line that tells of a refused access, made printable and cut short; empty if there is none.
std::string sign_of_denial(std::string_view output);

enum class XidKind {
    harmless,     // clean-up after a killed process
    warning,      // report it and carry on
    application,  // a context died, and the card is probably well
    card,         // the card needs a reset, or worse
};

XidKind kind_of_xid(int xid);
bool is_program_fault(int xid);
std::string describe_xid(int xid);  // "Xid 79 (fallen off the bus)"

// How long to wait between probes of a card that has been unwell for so long, while work waits for it.
Seconds probe_interval(Seconds unwell_for);

}  // namespace holdfast
