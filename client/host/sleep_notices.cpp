#include "client/host/sleep_notices.h"

#include <fcntl.h>
#include <poll.h>
#include <systemd/sd-bus.h>

#include <algorithm>

namespace holdfast {
namespace {

constexpr const char* logind = "org.freedesktop.login1";
constexpr const char* logind_path = "/org/freedesktop/login1";
constexpr const char* manager = "org.freedesktop.login1.Manager";

sd_bus* open_system_bus() {
    sd_bus* bus = nullptr;
    return sd_bus_open_system(&bus) >= 0 ? bus : nullptr;
}

}  // namespace

SleepNotices::SleepNotices(Loop& loop, std::function<void(bool)> notice)
    : loop_(loop), notice_(std::move(notice)), bus_(open_system_bus(), sd_bus_close_unref) {
    if (!bus_) return;
    const sd_bus_message_handler_t heard = [](sd_bus_message* signal, void* self, sd_bus_error*) {
        static_cast<SleepNotices*>(self)->got_signal(signal);
        return 0;
    };
    sd_bus_match_signal_async(bus_.get(), nullptr, logind, logind_path, manager, "PrepareForSleep", heard, nullptr,
                              this);
    take_lock();
    timer_ = Watch::timer(loop, [this] { process(); });
    timer_.fire_after(Seconds(0));
}

void SleepNotices::ready() {
    if (sleeping_) lock_.reset();  // an answer that comes after waking must not give up the next lock
}

void SleepNotices::process() {
    // sd-bus closes its socket when the bus goes, and the loop must not be watching it then.
    reader_ = Watch();
    int progress = 0;
    while ((progress = sd_bus_process(bus_.get(), nullptr)) > 0) {
    }
    if (progress < 0) {
        timer_.cancel();
        lock_.reset();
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

void SleepNotices::take_lock() {
    const sd_bus_message_handler_t answered = [](sd_bus_message* reply, void* self, sd_bus_error*) {
        static_cast<SleepNotices*>(self)->got_lock(reply);
        return 0;
    };
    sd_bus_call_method_async(bus_.get(), nullptr, logind, logind_path, manager, "Inhibit", answered, this, "ssss",
                             "sleep", "Holdfast", "Stopping GPU tasks, which cannot survive sleep", "delay");
}

// Without the lock the notice still comes, only with no time to act on it.
void SleepNotices::got_lock(sd_bus_message* reply) {
    int fd = -1;
    if (sleeping_ || sd_bus_message_is_method_error(reply, nullptr) != 0) return;
    if (sd_bus_message_read(reply, "h", &fd) > 0) lock_.reset(fcntl(fd, F_DUPFD_CLOEXEC, 3));
}

void SleepNotices::got_signal(sd_bus_message* signal) {
    int going = 0;
    // The bus checks the sender of a broadcast, but anybody can address a signal to us.
    if (sd_bus_message_get_destination(signal) || sd_bus_message_read(signal, "b", &going) <= 0) return;
    sleeping_ = going != 0;
    if (!sleeping_) take_lock();
    notice_(sleeping_);
}

}  // namespace holdfast
