// The system bus on the event loop.
#include "client/adapters/host/linux/logind.h"

#include <poll.h>

#include <algorithm>

#include "api/os/clock.h"

namespace holdfast {

SystemBus::SystemBus(Loop& loop, std::function<void()> lost)
    : loop_(loop),
      lost_(std::move(lost)),
      bus_(nullptr, sd_bus_close_unref),
      timer_(Watch::timer(loop, [this] { process(); })) {
    if (sd_bus* bus = nullptr; sd_bus_open_system(&bus) >= 0) bus_.reset(bus);
}

void SystemBus::serve_soon() {
    if (bus_) timer_.fire_after(Seconds(0));
}

void SystemBus::process() {
    // sd-bus closes its socket when the bus goes, and the loop must not be watching it then.
    reader_ = Watch();
    int progress = 0;
    while ((progress = sd_bus_process(bus_.get(), nullptr)) > 0) {
    }
    if (progress < 0) {
        timer_.cancel();
        lost_();
        return bus_.reset();
    }
    reader_ = Watch::readable(loop_, sd_bus_get_fd(bus_.get()), [this] { process(); });
    std::uint64_t due_microseconds = UINT64_MAX;
    sd_bus_get_timeout(bus_.get(), &due_microseconds);
    if ((sd_bus_get_events(bus_.get()) & POLLOUT) != 0) {
        timer_.fire_after(Seconds(0.1));  // the socket is full, which our few short messages hardly ever make it
    } else if (due_microseconds != UINT64_MAX) {
        const MonoTime due(Seconds(1e-6 * static_cast<double>(due_microseconds)));
        timer_.fire_after(std::max(due - mono_now(), Seconds(0)));
    } else {
        timer_.cancel();
    }
}

}  // namespace holdfast
