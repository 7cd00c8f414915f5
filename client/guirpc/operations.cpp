// The table of operations.
#include "client/guirpc/operations.h"

#include "client/guirpc/accounts.h"
#include "client/guirpc/commands.h"
#include "client/guirpc/records.h"
#include "client/guirpc/reply.h"
#include "client/guirpc/settings.h"
#include "client/guirpc/views.h"

namespace holdfast::guirpc {
namespace {

// These give views and commands the table's one signature.
template <void (*write)(const Control&, xml::Writer&)>
void view(Call& call) {
    write(call.backend.control, call.out);
}

template <void (*write)(const Control&, xml::Element, xml::Writer&)>
void query(Call& call) {
    write(call.backend.control, call.request, call.out);
}

template <auto run, auto... arguments>
void command(Call& call) {
    write_outcome(call.out, run(call.backend, call.request, arguments...));
}

template <auto serve, auto argument>
void with(Call& call) {
    serve(call, argument);
}

constexpr Operation operations[] = {
    {"exchange_versions", Access::local, exchange_versions},
    {"get_cc_status", Access::local, view<write_status>},
    {"get_state", Access::local, write_state},
    {"get_results", Access::local, query<write_results>},
    {"get_project_status", Access::local, write_projects},
    {"get_simple_gui_info", Access::local, write_simple_info},
    {"get_screensaver_tasks", Access::local, view<write_screensaver_tasks>},
    {"get_file_transfers", Access::local, view<write_transfers>},
    {"get_host_info", Access::local, view<write_host>},
    {"get_messages", Access::local, query<write_messages>},
    {"get_message_count", Access::local, view<write_message_count>},
    {"get_notices_public", Access::local, with<write_notices, Readers::anyone>},
    {"get_old_results", Access::local, write_old_results},
    {"get_statistics", Access::local, write_statistics},
    {"get_disk_usage", Access::local, write_disk_usage},
    {"get_daily_xfer_history", Access::local, write_traffic},
    {"get_all_projects_list", Access::local, list_projects},
    {"get_newer_version", Access::local, write_newer_version},
    {"run_graphics_app", Access::local, command<run_graphics>},
    {"get_notices", Access::login, with<write_notices, Readers::owner>},
    {"get_cc_config", Access::login, with<get_file, SettingsFile::cc_config>},
    {"set_cc_config", Access::login, with<set_file, SettingsFile::cc_config>},
    {"read_cc_config", Access::login, read_files},
    {"get_app_config", Access::login, with<get_file, SettingsFile::app_config>},
    {"set_app_config", Access::login, with<set_file, SettingsFile::app_config>},
    {"get_global_prefs_file", Access::login, with<get_file, SettingsFile::web_preferences>},
    {"get_global_prefs_override", Access::login, with<get_file, SettingsFile::local_preferences>},
    {"set_global_prefs_override", Access::login, with<set_file, SettingsFile::local_preferences>},
    {"read_global_prefs_override", Access::login, read_files},
    {"get_global_prefs_working", Access::login, view<write_preferences>},
    {"get_proxy_settings", Access::login, write_proxy},
    {"set_proxy_settings", Access::login, set_proxy},
    {"set_language", Access::login, set_language},
    {"set_host_info", Access::login, set_host_info},
    {"reset_host_info", Access::login, reset_host_info},
    {"get_project_init_status", Access::login, write_project_init},
    {"get_project_config", Access::login, ask_for_config},
    {"get_project_config_poll", Access::login, poll_config},
    {"lookup_account", Access::login, look_up_account},
    {"lookup_account_poll", Access::login, poll_look_up},
    {"create_account", Access::login, create_account},
    {"create_account_poll", Access::login, poll_creation},
    {"acct_mgr_info", Access::login, write_manager},
    {"acct_mgr_rpc", Access::login, ask_manager},
    {"acct_mgr_rpc_poll", Access::login, poll_manager},
    {"project_attach", Access::login, attach},
    {"project_attach_poll", Access::login, poll_attach},
    {"project_update", Access::login, command<steer_project, ProjectCommand::update>},
    {"project_suspend", Access::login, command<steer_project, ProjectCommand::suspend>},
    {"project_resume", Access::login, command<steer_project, ProjectCommand::resume>},
    {"project_nomorework", Access::login, command<steer_project, ProjectCommand::no_new_work>},
    {"project_allowmorework", Access::login, command<steer_project, ProjectCommand::allow_new_work>},
    {"project_reset", Access::login, command<steer_project, ProjectCommand::reset>},
    {"project_detach", Access::login, command<steer_project, ProjectCommand::detach>},
    {"project_detach_when_done", Access::login, command<steer_project, ProjectCommand::detach_when_done>},
    {"project_dont_detach_when_done", Access::login, command<steer_project, ProjectCommand::stay_when_done>},
    {"retry_file_transfer", Access::login, command<steer_transfer, TransferCommand::retry>},
    {"abort_file_transfer", Access::login, command<steer_transfer, TransferCommand::abort>},
    {"suspend_result", Access::login, command<steer_task, TaskCommand::suspend>},
    {"resume_result", Access::login, command<steer_task, TaskCommand::resume>},
    {"abort_result", Access::login, command<steer_task, TaskCommand::abort>},
    {"set_run_mode", Access::login, command<set_mode, ModeOf::computing>},
    {"set_gpu_mode", Access::login, command<set_mode, ModeOf::gpus>},
    {"set_network_mode", Access::login, command<set_mode, ModeOf::network>},
    {"network_available", Access::login, command<retry_network>},
    {"run_benchmarks", Access::login, command<run_benchmarks>},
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
