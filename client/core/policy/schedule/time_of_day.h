// The hours of the week in which the preferences allow computing, and network use.
#pragma once

#include "client/core/model/settings.h"

namespace holdfast {

struct HoursNow {
    bool limited = false;  // some window is set
    bool allowed = true;
    std::optional<Seconds> changes_in;  // none: not in a week
};

// `local` is the wall clock plus the time zone's offset.
HoursNow computing_hours(const Preferences& preferences, WallTime local);
HoursNow network_hours(const Preferences& preferences, WallTime local);

}  // namespace holdfast
