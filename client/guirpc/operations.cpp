// The table of operations.
#include "client/guirpc/operations.h"

#include "client/guirpc/commands.h"
#include "client/guirpc/reply.h"
#include "client/guirpc/views.h"

namespace holdfast::guirpc {
namespace {

// These give views and commands the table's one signature.
template <void (*write)(const Control&, xml::Writer&)>
void view(Control& control, xml::Element, xml::Writer& out) {
    write(control, out);
}

template <void (*write)(const Control&, xml::Element, xml::Writer&)>
void query(Control& control, xml::Element request, xml::Writer& out) {
    write(control, request, out);
}

template <auto run, auto... arguments>
void command(Control& control, xml::Element request, xml::Writer& out) {
    write_outcome(out, run(control, request, arguments...));
}

constexpr Operation operations[] = {
    {"exchange_versions", Access::local, view<write_server_version>},
    {"get_cc_status", Access::local, view<write_status>},
    {"get_state", Access::local, view<write_state>},
    {"get_results", Access::local, query<write_results>},
    {"get_project_status", Access::local, view<write_projects>},
    {"get_simple_gui_info", Access::local, view<write_simple_info>},
    {"get_screensaver_tasks", Access::local, view<write_screensaver_tasks>},
    {"get_file_transfers", Access::local, view<write_transfers>},
    {"get_host_info", Access::local, view<write_host>},
    {"get_messages", Access::local, query<write_messages>},
    {"get_message_count", Access::local, view<write_message_count>},
    {"get_notices_public", Access::local, query<write_notices>},
    {"get_notices", Access::login, query<write_notices>},
    {"get_global_prefs_working", Access::login, view<write_preferences>},
    {"project_attach", Access::login, command<attach>},
    {"project_update", Access::login, command<steer_project, ProjectCommand::update>},
    {"project_suspend", Access::login, command<steer_project, ProjectCommand::suspend>},
    {"project_resume", Access::login, command<steer_project, ProjectCommand::resume>},
    {"project_nomorework", Access::login, command<steer_project, ProjectCommand::no_new_work>},
    {"project_allowmorework", Access::login, command<steer_project, ProjectCommand::allow_new_work>},
    {"project_reset", Access::login, command<steer_project, ProjectCommand::reset>},
    {"project_detach", Access::login, command<steer_project, ProjectCommand::detach>},
    {"suspend_result", Access::login, command<steer_task, TaskCommand::suspend>},
    {"resume_result", Access::login, command<steer_task, TaskCommand::resume>},
    {"abort_result", Access::login, command<steer_task, TaskCommand::abort>},
    {"set_run_mode", Access::login, command<set_mode, ModeOf::computing>},
    {"set_gpu_mode", Access::login, command<set_mode, ModeOf::gpus>},
    {"set_network_mode", Access::login, command<set_mode, ModeOf::network>},
    {"quit", Access::login, command<quit>},
};

}  // namespace

const Operation* find_operation(std::string_view name) {
    for (const Operation& operation : operations) {
        if (operation.name == name) return &operation;
    }
    return nullptr;
}

}  // namespace holdfast::guirpc
