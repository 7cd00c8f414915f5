// What the user can tell the client to do. Saving is left to the caller.
#pragma once

#include "client/core/engine/control.h"
#include "client/core/engine/parts.h"

namespace holdfast {

const Project* project_at(const State& state, std::string_view url);

Status attach_project(Parts& parts, std::string_view url, std::string_view authenticator, std::string_view name);
Status apply(Parts& parts, ProjectId id, ProjectCommand command);
Status apply(Parts& parts, TaskId id, TaskCommand command);
void change_mode(Parts& parts, ModeOf what, std::optional<RunMode> mode, std::optional<Seconds> duration);
Status change_mode(Parts& parts, const DeviceId& card, DeviceMode mode, std::optional<Seconds> duration);

}  // namespace holdfast
