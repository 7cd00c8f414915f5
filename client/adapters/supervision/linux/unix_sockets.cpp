#include "client/adapters/supervision/linux/unix_sockets.h"

#include "api/base/text.h"
#include "api/os/files.h"

namespace holdfast {

std::vector<UnixSocket> unix_sockets() {
    const std::string table = read_file("/proc/net/unix").value_or("");
    std::vector<UnixSocket> found;
    for (const std::string_view line : split(table, '\n')) {
        std::vector<std::string_view> fields = split(line, ' ');
        std::erase(fields, "");
        if (fields.size() < 8) continue;
        const auto name = static_cast<std::size_t>(fields[7].data() - line.data());
        found.push_back({std::string(line.substr(name)), std::string(fields[6]), fields[3] == "00010000"});
    }
    return found;
}

}  // namespace holdfast
