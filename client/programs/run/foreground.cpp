#include "client/programs/run/foreground.h"

#include <fmt/core.h>

#include <cstdio>

#include "api/base/text.h"
#include "api/os/clock.h"

namespace holdfast::run {
namespace {

// A program that is still running this long after Ctrl-C or a hang-up has taken it for something other than "stop".
constexpr Seconds stop_request_lasts(60);

}  // namespace

void Foreground::wait(const std::function<bool()>& condition, std::optional<Seconds> limit) {
    bool expired = false;
    Watch timer = Watch::timer(loop_, [&] { expired = true; });
    if (limit) timer.fire_after(*limit);
    while (!condition() && !expired) {
        loop_.run_once();
        if (interrupted_) throw Interrupted{*interrupted_};
    }
}

bool Foreground::asked_to_stop() const {
    return terminated_ || (stop_requested_ && mono_now() - *stop_requested_ < stop_request_lasts);
}

void say(const std::string& text) {
    std::fputs(fmt::format("holdfast run: {}\n", printable(text)).c_str(), stderr);
}

}  // namespace holdfast::run
