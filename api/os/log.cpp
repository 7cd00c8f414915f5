#include "api/os/log.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

#include "api/base/text.h"
#include "api/os/clock.h"

namespace holdfast {

void log_line(std::FILE* stream, std::string_view source, std::string_view text) {
    const std::tm local = local_calendar(wall_now());
    std::array<char, 32> stamp{};
    std::strftime(stamp.data(), stamp.size(), "%F %T", &local);
    const std::string line = fmt::format("{} [{}] {}\n", stamp.data(), printable(source), printable(text));
    std::fwrite(line.data(), 1, line.size(), stream);  // a log that cannot be written must not stop the work
    std::fflush(stream);
}

}  // namespace holdfast
