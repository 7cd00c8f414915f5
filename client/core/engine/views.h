// What the faces are shown.
#pragma once

#include "client/core/engine/control.h"
#include "client/core/engine/parts.h"

namespace holdfast {

ClientView view_of(const Parts& parts);
ProjectView view_of(const Parts& parts, const Project& project);
DeviceView view_of(const Parts& parts, const Device& device);
TaskView view_of(const Parts& parts, const Task& task);

}  // namespace holdfast
