#include "client/programs/daemon/journal.h"

#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "api/base/result.h"
#include "api/base/text.h"

namespace holdfast {

// The variable is inherited by programs whose output goes elsewhere, so it must name this very stream.
bool output_is_journal() {
    const char* const stream = std::getenv("JOURNAL_STREAM");
    struct stat facts{};
    return stream != nullptr && ::fstat(STDOUT_FILENO, &facts) == 0 &&
           stream == fmt::format("{}:{}", facts.st_dev, facts.st_ino);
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
