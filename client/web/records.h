// The client's records as the API shows them. Released fields keep their names and meanings.
#pragma once

#include "client/engine/control.h"
#include "client/http/json.h"

namespace holdfast::web {

http::Json status_json(const Control& control);
http::Json to_json(const Control& control, const Device& device);
http::Json to_json(const Control& control, const Task& task);
http::Json to_json(const Control& control, const Project& project);
http::Json to_json(const Control& control, const Incident& incident);
http::Json to_json(const UnusableCard& card);
http::Json to_json(const Message& message);

}  // namespace holdfast::web
