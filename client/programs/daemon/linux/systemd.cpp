#include "client/programs/daemon/service_manager.h"

#include <systemd/sd-daemon.h>

#include <cstdlib>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "api/os/terminal.h"

namespace holdfast {

ServiceNotifier::ServiceNotifier() : listened_to_(std::getenv("NOTIFY_SOCKET") != nullptr) {}

void ServiceNotifier::ready() const {
    if (listened_to_) sd_notify(0, "READY=1");
}

void ServiceNotifier::stopping() const {
    if (listened_to_) sd_notify(0, "STOPPING=1");
}

void ServiceNotifier::show(const std::string& status) {
    std::string line = "STATUS=" + printable(status);
    if (line != shown_ && sd_notify(0, line.c_str()) > 0) shown_ = std::move(line);
}

// The variable is inherited by programs whose output goes elsewhere, so it must name this very stream.
bool output_is_journal() {
    const Result<FileInfo> output = stream_info(standard_output);
    return output &&
           variable("JOURNAL_STREAM") == fmt::format("{}:{}", output->identity.volume, output->identity.number);
}

void write_to_journal(const Message& message) {
    std::string line = message.severity == Severity::error    ? SD_ERR
                       : message.severity == Severity::notice ? SD_WARNING
                                                              : SD_INFO;
    if (!message.project.empty()) line += fmt::format("[{}] ", printable(message.project));
    line += printable(message.text) + '\n';
    std::fputs(line.c_str(), stdout);
    std::fflush(stdout);
}

}  // namespace holdfast
