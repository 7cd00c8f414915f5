// Downloads, and the upload handler.
#pragma once

#include <string_view>

#include "client/http/server.h"
#include "client/project/store.h"

namespace holdfast::local {

// An upload is held in memory while it arrives.
inline constexpr std::size_t largest_output_bytes = std::size_t{1} << 31;

http::Reply send_application(Store& store, std::string_view name, std::string_view version, std::string_view range);
http::Reply send_input(Store& store, std::string_view job, std::string_view place, std::string_view range);
http::Reply take_upload(Store& store, std::string_view body);

}  // namespace holdfast::local
