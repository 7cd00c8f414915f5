// The client's records as the API shows them. Released fields keep their names and meanings.
#pragma once

#include "client/core/engine/control.h"
#include "client/rpc/json/history_records.h"

namespace holdfast::web {

http::Json future_date(std::optional<MonoTime> time, const Now& now);  // null once it has passed
http::Json device_label(const Control& control, const DeviceId& id);

std::vector<const Device*> devices_in_order(const Control& control);

http::Json status_json(const Control& control);
http::Json devices_json(const Control& control);
http::Json transfer_json(const Control& control, const File& file, const TransferProgress* progress);
http::Json to_json(const Control& control, const Device& device);
http::Json to_json(const Control& control, const Task& task);
http::Json to_json(const Control& control, const Project& project);
http::Json to_json(const UnusableCard& card);

}  // namespace holdfast::web
