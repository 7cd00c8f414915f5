// The desktop's idle time, from logind.
#include "client/adapters/host/linux/logind.h"

#include <algorithm>
#include <utility>

#include "api/os/clock.h"

namespace holdfast {
namespace {

constexpr const char* properties = "org.freedesktop.DBus.Properties";
constexpr Seconds longest_use = std::chrono::hours(8);

struct Session {
    const char* type = "";
    int idle = 0;
    std::uint64_t since_microseconds = 0;  // of the last change; 0 if there has been none
    std::uint64_t since_date_microseconds = 0;
};

Session read_session(sd_bus_message* reply) {
    Session session;
    if (sd_bus_message_enter_container(reply, 'a', "{sv}") <= 0) return session;
    const char* key = nullptr;
    while (sd_bus_message_enter_container(reply, 'e', "sv") > 0 && sd_bus_message_read(reply, "s", &key) > 0) {
        const std::string_view name = key;
        int read = 0;
        if (name == "Type") read = sd_bus_message_read(reply, "v", "s", &session.type);
        if (name == "IdleSinceHint") read = sd_bus_message_read(reply, "v", "t", &session.since_date_microseconds);
        if (name == "IdleHint") read = sd_bus_message_read(reply, "v", "b", &session.idle);
        if (name == "IdleSinceHintMonotonic") read = sd_bus_message_read(reply, "v", "t", &session.since_microseconds);
        if (read <= 0) sd_bus_message_skip(reply, "v");
        if (sd_bus_message_exit_container(reply) < 0) break;
    }
    return session;
}

// Many window managers never set the hint, nor does GNOME if it is told never to blank the screen. They would seem to
// be in use for ever, so the hint counts only once it has changed, and no longer once it has denied any break for
// hours.
std::optional<Seconds> idleness_of(const Session& session) {
    const std::string_view type = session.type;
    const bool graphical = type == "x11" || type == "wayland" || type == "mir";
    const WallTime changed = from_unix_seconds(1e-6 * static_cast<double>(session.since_date_microseconds));
    const bool stuck = session.idle == 0 && changed != WallTime() && wall_now() - changed > longest_use;
    if (!graphical || session.since_microseconds == 0 || stuck) return std::nullopt;
    const MonoTime since(Seconds(1e-6 * static_cast<double>(session.since_microseconds)));
    return session.idle != 0 ? std::max(mono_now() - since, Seconds()) : Seconds();
}

}  // namespace

DesktopIdleness::DesktopIdleness(Loop& loop)
    : bus_(loop, [this] { idle_for_.reset(); }),
      call_(nullptr, sd_bus_slot_unref),
      deadline_(Watch::timer(loop, [this] {
          call_.reset();
          std::exchange(answer_, nullptr)(idle_for_);
      })) {}

void DesktopIdleness::ask(Answer answer) {
    answer_ = std::move(answer);
    const auto answered = bus_handler<DesktopIdleness, &DesktopIdleness::got_seat>;
    sd_bus_slot* slot = nullptr;
    if (!bus_.get() ||
        sd_bus_call_method_async(bus_.get(), &slot, logind, "/org/freedesktop/login1/seat/seat0", properties, "Get",
                                 answered, this, "ss", "org.freedesktop.login1.Seat", "ActiveSession") < 0) {
        return answer_soon(std::nullopt);
    }
    call_.reset(slot);
    bus_.serve_soon();
    deadline_.fire_after(Seconds(2));
}

void DesktopIdleness::got_seat(sd_bus_message* reply) {
    const auto answered = bus_handler<DesktopIdleness, &DesktopIdleness::got_session>;
    const char* id = "";
    const char* path = "";
    sd_bus_slot* slot = nullptr;
    if (sd_bus_message_is_method_error(reply, nullptr) != 0 ||
        sd_bus_message_read(reply, "v", "(so)", &id, &path) <= 0 || *id == '\0' ||
        sd_bus_call_method_async(bus_.get(), &slot, logind, path, properties, "GetAll", answered, this, "s",
                                 "org.freedesktop.login1.Session") < 0) {
        return answer_soon(std::nullopt);
    }
    call_.reset(slot);
}

void DesktopIdleness::got_session(sd_bus_message* reply) {
    answer_soon(sd_bus_message_is_method_error(reply, nullptr) != 0 ? std::nullopt : idleness_of(read_session(reply)));
}

void DesktopIdleness::answer_soon(std::optional<Seconds> idle_for) {
    idle_for_ = idle_for;
    deadline_.fire_after(Seconds(0));
}

}  // namespace holdfast
