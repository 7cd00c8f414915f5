// What an application's error text suggests. Only a probe tests the card.
#pragma once

#include <string>
#include <string_view>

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

}  // namespace holdfast
