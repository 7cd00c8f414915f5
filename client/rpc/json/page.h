// The web manager's files, which are compiled in.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "client/io/http/server.h"

namespace holdfast::web {

struct Asset {
    std::string_view name;
    std::string_view content_type;
    std::string_view digest;
    std::string_view bytes;
};

std::span<const Asset> page_assets();  // none in a build without Node.js

// Nothing unless the request is for one of them.
std::optional<http::Reply> page_reply(const http::Request& request);

}  // namespace holdfast::web
