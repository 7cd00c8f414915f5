#include "client/rpc/guirpc/remote_hosts.h"

#include <netdb.h>

#include "api/base/text.h"

namespace holdfast {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20;

}  // namespace

namespace guirpc {

std::vector<std::string> remote_hosts(const Path& data_directory) {
    const std::string text = decode_text(read_file(data_directory / "remote_hosts.cfg", max_file_bytes).value_or(""));
    std::vector<std::string> hosts;
    for (const std::string_view line : split(text, '\n')) {
        const std::string_view host = trim(line);
        if (!host.empty() && host[0] != '#' && host[0] != ';') hosts.emplace_back(host);
    }
    return hosts;
}

bool is_listed(in_addr peer, const Path& data_directory) {
    const std::vector<std::string> hosts = remote_hosts(data_directory);
    // Addresses first, so that they do not wait for a name server.
    for (const int flags : {AI_NUMERICHOST, 0}) {
        for (const std::string& host : hosts) {
            const addrinfo hints{.ai_flags = flags, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
            addrinfo* first = nullptr;
            if (::getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) continue;
            const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(first, ::freeaddrinfo);
            for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
                if (reinterpret_cast<const sockaddr_in*>(each->ai_addr)->sin_addr.s_addr == peer.s_addr) return true;
            }
        }
    }
    return false;
}

}  // namespace guirpc
}  // namespace holdfast
