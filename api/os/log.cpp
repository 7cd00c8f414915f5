#include "api/os/log.h"

#include <fmt/chrono.h>

#include "api/base/text.h"
#include "api/os/clock.h"

namespace holdfast {

void log_line(std::FILE* stream, std::string_view source, std::string_view text) {
    const std::string line =
        fmt::format("{:%F %T} [{}] {}\n", local_calendar(wall_now()), printable(source), printable(text));
    std::fwrite(line.data(), 1, line.size(), stream);  // a log that cannot be written must not stop the work
    std::fflush(stream);
}

}  // namespace holdfast
