// What the routes lead to.
#pragma once

#include "client/web/call.h"

namespace holdfast::web {

Reply get_status(Call& call);
Reply get_devices(Call& call);
Reply get_device(Call& call);
Reply get_tasks(Call& call);
Reply get_task(Call& call);
Reply get_projects(Call& call);
Reply get_project(Call& call);
Reply get_history(Call& call);
Reply get_messages(Call& call);

Reply attach(Call& call);
Reply command_project(Call& call, ProjectCommand command);
Reply command_task(Call& call, TaskCommand command);
Reply set_mode(Call& call, ModeOf what);
Reply set_device_mode(Call& call);
Reply quit(Call& call);

}  // namespace holdfast::web
