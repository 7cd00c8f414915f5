// The JSON API: docs/api.md describes it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/base/files.h"

namespace holdfast {

class Control;
class Loop;

inline constexpr std::string_view api_socket_name = "holdfast.sock";
inline constexpr std::string_view api_prefix = "/api/v1/";

// Answers while it lives, and then removes its socket.
class ApiServer {
public:
    virtual ~ApiServer() = default;
};

Result<std::unique_ptr<ApiServer>> serve_api(Loop& loop, Control& control, const Path& data_directory,
                                             std::string password);

}  // namespace holdfast
