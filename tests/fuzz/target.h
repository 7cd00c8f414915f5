// What a fuzz target defines, and how it says that a promise was broken.
#pragma once

#include <string_view>

#include "api/base/time.h"

namespace holdfast::fuzz {

// Each target defines this.
void try_input(std::string_view bytes);

// These abort, which libFuzzer takes for a finding.
void require(bool holds, std::string_view promise, std::string_view evidence = {});
void require_well_formed(std::string_view document);
void require_one_line(std::string_view message);
void require_date(WallTime time);  // one that can be printed, stored and counted from

}  // namespace holdfast::fuzz
