// Notice of the machine's sleep, from logind.
#include "client/adapters/host/linux/logind.h"

#include <fcntl.h>

namespace holdfast {
namespace {

constexpr const char* logind_path = "/org/freedesktop/login1";
constexpr const char* manager = "org.freedesktop.login1.Manager";

}  // namespace

SleepInhibitor::SleepInhibitor(Loop& loop, std::function<void(bool)> notice)
    : notice_(std::move(notice)), bus_(loop, [this] { lock_.reset(); }) {
    if (!bus_.get()) return;
    const auto heard = bus_handler<SleepInhibitor, &SleepInhibitor::got_signal>;
    sd_bus_match_signal_async(bus_.get(), nullptr, logind, logind_path, manager, "PrepareForSleep", heard, nullptr,
                              this);
    take_lock();
    bus_.serve_soon();
}

void SleepInhibitor::ready() {
    if (sleeping_) lock_.reset();  // an answer that comes after waking must not give up the next lock
}

void SleepInhibitor::take_lock() {
    const auto answered = bus_handler<SleepInhibitor, &SleepInhibitor::got_lock>;
    sd_bus_call_method_async(bus_.get(), nullptr, logind, logind_path, manager, "Inhibit", answered, this, "ssss",
                             "sleep", "Holdfast", "Stopping GPU tasks, which cannot survive sleep", "delay");
}

// Without the lock the notice still comes, only with no time to act on it.
void SleepInhibitor::got_lock(sd_bus_message* reply) {
    int fd = -1;
    if (sleeping_ || sd_bus_message_is_method_error(reply, nullptr) != 0) return;
    if (sd_bus_message_read(reply, "h", &fd) > 0) lock_.reset(fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

void SleepInhibitor::got_signal(sd_bus_message* signal) {
    int going = 0;
    // The bus checks the sender of a broadcast, but anybody can address a signal to us.
    if (sd_bus_message_get_destination(signal) || sd_bus_message_read(signal, "b", &going) <= 0) return;
    sleeping_ = going != 0;
    if (!sleeping_) take_lock();
    notice_(sleeping_);
}

}  // namespace holdfast
