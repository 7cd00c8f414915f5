#include "client/programs/daemon/service_manager.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>

#include "api/base/plural.h"
#include "api/base/text.h"

namespace holdfast {
namespace {

// It is made on every turn of the engine, so it must not walk the tasks.
std::string status_line(const Control& control) {
    const State& state = control.state();
    if (state.projects.empty()) return "No project is attached";
    std::string line =
        fmt::format("{} from {}", counted(state.tasks.size(), "task"), counted(state.projects.size(), "project"));
    if (const auto stopped = control.view().computing_stopped) {
        return fmt::format("{}; not computing: {}", line, describe(*stopped, control.now().mono));
    }
    std::size_t present = 0;
    std::size_t busy = 0;
    for (const auto& [id, device] : state.devices) {
        if (device.health == Health::absent) continue;
        ++present;
        busy += control.view(device).tasks.empty() ? 0 : 1;
    }
    if (present > 0) line += fmt::format("; {} of {} busy", busy, counted(present, "card"));
    return line;
}

}  // namespace

ServiceNotifier::ServiceNotifier() : listened_to_(std::getenv("NOTIFY_SOCKET") != nullptr) {}

void ServiceNotifier::ready() const {
    if (listened_to_) sd_notify(0, "READY=1");
}

void ServiceNotifier::stopping() const {
    if (listened_to_) sd_notify(0, "STOPPING=1");
}

void ServiceNotifier::show(const Control& control) {
    if (!listened_to_) return;
    std::string line = "STATUS=" + printable(status_line(control));
    if (line != shown_ && sd_notify(0, line.c_str()) > 0) shown_ = std::move(line);
}

}  // namespace holdfast
