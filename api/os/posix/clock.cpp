#include "api/os/clock.h"

#include <thread>

namespace holdfast {

MonoTime mono_now() {
    return std::chrono::steady_clock::now();
}

WallTime wall_now() {
    return std::chrono::system_clock::now();
}

std::tm local_calendar(WallTime time) {
    const auto seconds = static_cast<std::time_t>(unix_seconds(time));
    std::tm calendar{};
    localtime_r(&seconds, &calendar);
    return calendar;
}

void sleep_for(Seconds duration) {
    std::this_thread::sleep_for(duration);
}

}  // namespace holdfast
