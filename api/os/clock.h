// The system's clocks.
#pragma once

#include <ctime>

#include "api/base/time.h"

namespace holdfast {

MonoTime mono_now();
WallTime wall_now();

// In the host's time zone.
std::tm local_calendar(WallTime time);

void sleep_for(Seconds duration);

}  // namespace holdfast
