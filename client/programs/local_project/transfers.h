// Downloads, and the upload handler.
#pragma once

#include <string_view>

#include "client/adapters/local_jobs/store.h"
#include "client/io/http/streaming_server.h"

namespace holdfast::local {

http::Reply send_application(Store& store, std::string_view name, std::string_view version, std::string_view range);
http::Reply send_input(Store& store, std::string_view job, std::string_view place, std::string_view range);
std::unique_ptr<http::BodyReader> upload_reader(Store& store);  // writes to the disk as the bytes arrive

}  // namespace holdfast::local
