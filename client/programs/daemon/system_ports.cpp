#include "client/programs/daemon/system_ports.h"

#include <algorithm>

#include "api/os/clock.h"
#include "api/os/log.h"
#include "api/os/this_process.h"
#include "client/programs/daemon/service_manager.h"

namespace holdfast {

namespace {

std::mt19937_64 seeded_generator() {
    std::random_device source;
    std::seed_seq seed{source(), source(), source(), source()};
    return std::mt19937_64(seed);
}

}  // namespace

SystemPorts::SystemPorts(Loop& loop, Watch::Action wake, Logged logged)
    : alarm_(Watch::timer(loop, std::move(wake))),
      logged_(std::move(logged)),
      random_(seeded_generator()),
      to_journal_(output_is_journal()) {}

// The monotonic clock stands still during sleep.
Seconds SystemPorts::time_asleep() const {
    return time_since_boot() - mono_now().time_since_epoch();
}

void SystemPorts::wake_at(std::optional<MonoTime> time) {
    if (!time) return alarm_.cancel();
    alarm_.fire_after(std::clamp<Seconds>(*time - mono_now(), Seconds(), std::chrono::hours(24)));
}

double SystemPorts::uniform() {
    return static_cast<double>(random_() >> 11) * 0x1p-53;
}

void SystemPorts::write(const Message& message) {
    if (to_journal_) {
        write_to_journal(message);
    } else {
        log_line(stdout, message.project.empty() ? "---" : message.project, message.text);
    }
    logged_(message);
}

}  // namespace holdfast
