// The operations of GUI RPC, besides the login. operations.cpp gives each its name.
#pragma once

#include <span>

#include "client/rpc/guirpc/call.h"

namespace holdfast::guirpc {

struct Operation {
    std::string_view name;
    void (*serve)(Call& call);
};

std::span<const Operation> all_operations();
const Operation* find_operation(std::string_view name);

// views.cpp: those that only read. Each writes the body of its reply, and may leave its elements open.
void exchange_versions(Call& call);
void write_status(const Control& control, xml::Writer& out);
void write_state(Call& call);
void write_results(Call& call);
void write_projects(Call& call);
void write_simple_info(Call& call);
void write_screensaver_tasks(Call& call);
void write_transfers(const Control& control, xml::Writer& out);
void write_host(const Control& control, xml::Writer& out);
void write_preferences(const Control& control, xml::Writer& out);
void write_messages(Call& call);
void write_message_count(const Control& control, xml::Writer& out);

// project_views.cpp and task_views.cpp: parts of those replies.
enum class WithWork { no, yes };
enum class WhichTasks { all, started, running };
void write_each_project(Call& call, WithWork work);
void write_tasks(Call& call, WhichTasks which);
void write_tasks_of(Call& call, ProjectId project);  // its apps, versions, workunits and results, in that order

// history.cpp: notices, credit, reports, traffic and disk space.
enum class Audience { anyone, owner };
void write_notices(Call& call, Audience audience);
void write_statistics(Call& call);
void write_old_results(Call& call);
void write_traffic(Call& call);
void write_disk_usage(Call& call);
void write_newer_version(Call& call);

// settings.cpp: the settings files, the proxy, and what the host says of itself.
enum class SettingsFile { cc_config, web_preferences, local_preferences, app_config };
void get_file(Call& call, SettingsFile file);
void set_file(Call& call, SettingsFile file);
void read_files(Call& call);
void write_proxy(Call& call);
void set_proxy(Call& call);
void set_language(Call& call);
void set_host_info(Call& call);
void reset_host_info(Call& call);

// accounts.cpp: what the wizards need to find a project, log in, attach, and join an account manager.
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

// reply.cpp: pieces that stock readers are particular about.
// For values that stock readers keep in 256 bytes, tags included, and lose if longer. A long one is cut, and marked.
void write_truncated(xml::Writer& out, std::string_view name, std::string_view text);

// The date of something that is still to come, else 0.
double future_time(const Now& now, MonoTime time);
void write_wait(xml::Writer& out, std::string_view name, const Now& now, MonoTime until);  // nothing once it is over

void write_error(xml::Writer& out, std::string_view message);
void write_outcome(xml::Writer& out, const Status& status);

}  // namespace holdfast::guirpc
