// The operations behind the wizards: finding a project, logging in, attaching, and account managers.
#pragma once

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

void list_projects(Call& call);
void write_project_init(Call& call);
void ask_for_config(Call& call);
void poll_config(Call& call);
void look_up_account(Call& call);
void poll_look_up(Call& call);
void create_account(Call& call);
void poll_creation(Call& call);
void attach(Call& call);
void poll_attach(Call& call);
void write_manager(Call& call);
void ask_manager(Call& call);
void poll_manager(Call& call);

}  // namespace holdfast::guirpc
