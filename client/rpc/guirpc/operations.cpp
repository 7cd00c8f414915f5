// The table of operations, and those that pass a command on to the engine.
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

// These give views and commands the table's one signature.
template <void (*write)(const Control&, xml::Writer&)>
void view(Call& call) {
    write(call.backend.control, call.out);
}

template <auto run, auto... arguments>
void command(Call& call) {
    write_outcome(call.out, run(call.backend, call.request, arguments...));
}

template <auto serve, auto argument>
void with(Call& call) {
    serve(call, argument);
}

// Front ends turn the wording of some errors into codes, so those keep stock's.
Result<ProjectId> named_project(const Control& control, xml::Element request) {
    const std::string url = request.text("project_url");
    if (url.empty()) return fail("Missing project URL");
    const Project* const project = control.find_project(url);
    if (project == nullptr) return fail("No such project");
    return project->id;
}

Status command_project(Backend& backend, xml::Element request, ProjectCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    return backend.control.command(*project, command);
}

Status command_task(Backend& backend, xml::Element request, TaskCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    const Task* const task = backend.control.find_task(*project, request.text("name"));
    if (task == nullptr) return fail("no such result");
    return backend.control.command(task->id, command);
}

Status set_mode(Backend& backend, xml::Element request, ModeOf what) {
    if (request.flag("restore")) return backend.control.set_mode(what, std::nullopt, std::nullopt);
    // Misread as absent, a duration would make a short pause last for good.
    const double seconds = request.text("duration").empty() ? 0 : request.real("duration").value_or(-1);
    if (seconds < 0) return fail("The duration is not a number of seconds");
    const auto duration = seconds > 0 ? std::optional(Seconds(seconds)) : std::nullopt;
    if (request.flag("always")) return backend.control.set_mode(what, RunMode::always, duration);
    if (request.flag("auto")) return backend.control.set_mode(what, RunMode::automatic, duration);
    if (request.flag("never")) return backend.control.set_mode(what, RunMode::never, duration);
    return fail("Missing mode");
}

Status command_transfer(Backend& backend, xml::Element request, TransferCommand command) {
    const auto project = named_project(backend.control, request);
    if (!project) return fail(project);
    const File* const file = backend.control.find_file(*project, request.text("filename"));
    if (file == nullptr) return fail("No such file");
    return backend.services.command(file->id, command);
}

Status retry_network(Backend& backend, xml::Element) {
    return backend.services.retry_network();
}

Status run_benchmarks(Backend& backend, xml::Element) {
    backend.services.run_benchmarks();
    return {};
}

Status run_graphics(Backend&, xml::Element) {
    return fail("run_graphics_app exists only on macOS");
}

Status quit(Backend& backend, xml::Element) {
    backend.control.quit();
    return {};
}

constexpr Operation operations[] = {
    {"exchange_versions", exchange_versions},
    {"get_cc_status", view<write_status>},
    {"get_state", write_state},
    {"get_results", write_results},
    {"get_project_status", write_projects},
    {"get_simple_gui_info", write_simple_info},
    {"get_screensaver_tasks", write_screensaver_tasks},
    {"get_file_transfers", view<write_transfers>},
    {"get_host_info", view<write_host>},
    {"get_messages", write_messages},
    {"get_message_count", view<write_message_count>},
    {"get_notices_public", with<write_notices, Audience::anyone>},
    {"get_old_results", write_old_results},
    {"get_statistics", write_statistics},
    {"get_disk_usage", write_disk_usage},
    {"get_daily_xfer_history", write_traffic},
    {"get_all_projects_list", list_projects},
    {"get_newer_version", write_newer_version},
    {"run_graphics_app", command<run_graphics>},
    {"get_notices", with<write_notices, Audience::owner>},
    {"get_cc_config", with<get_file, SettingsFile::cc_config>},
    {"set_cc_config", with<set_file, SettingsFile::cc_config>},
    {"read_cc_config", read_files},
    {"get_app_config", with<get_file, SettingsFile::app_config>},
    {"set_app_config", with<set_file, SettingsFile::app_config>},
    {"get_global_prefs_file", with<get_file, SettingsFile::web_preferences>},
    {"get_global_prefs_override", with<get_file, SettingsFile::local_preferences>},
    {"set_global_prefs_override", with<set_file, SettingsFile::local_preferences>},
    {"read_global_prefs_override", read_files},
    {"get_global_prefs_working", view<write_preferences>},
    {"get_proxy_settings", write_proxy},
    {"set_proxy_settings", set_proxy},
    {"set_language", set_language},
    {"set_host_info", set_host_info},
    {"reset_host_info", reset_host_info},
    {"get_project_init_status", write_project_init},
    {"get_project_config", ask_for_config},
    {"get_project_config_poll", poll_config},
    {"lookup_account", look_up_account},
    {"lookup_account_poll", poll_look_up},
    {"create_account", create_account},
    {"create_account_poll", poll_creation},
    {"acct_mgr_info", write_manager},
    {"acct_mgr_rpc", ask_manager},
    {"acct_mgr_rpc_poll", poll_manager},
    {"project_attach", attach},
    {"project_attach_poll", poll_attach},
    {"project_update", command<command_project, ProjectCommand::update>},
    {"project_suspend", command<command_project, ProjectCommand::suspend>},
    {"project_resume", command<command_project, ProjectCommand::resume>},
    {"project_nomorework", command<command_project, ProjectCommand::no_new_work>},
    {"project_allowmorework", command<command_project, ProjectCommand::allow_new_work>},
    {"project_reset", command<command_project, ProjectCommand::reset>},
    {"project_detach", command<command_project, ProjectCommand::detach>},
    {"project_detach_when_done", command<command_project, ProjectCommand::detach_when_done>},
    {"project_dont_detach_when_done", command<command_project, ProjectCommand::stay_when_done>},
    {"retry_file_transfer", command<command_transfer, TransferCommand::retry>},
    {"abort_file_transfer", command<command_transfer, TransferCommand::abort>},
    {"suspend_result", command<command_task, TaskCommand::suspend>},
    {"resume_result", command<command_task, TaskCommand::resume>},
    {"abort_result", command<command_task, TaskCommand::abort>},
    {"set_run_mode", command<set_mode, ModeOf::computing>},
    {"set_gpu_mode", command<set_mode, ModeOf::gpus>},
    {"set_network_mode", command<set_mode, ModeOf::network>},
    {"network_available", command<retry_network>},
    {"run_benchmarks", command<run_benchmarks>},
    {"quit", command<quit>},
};

}  // namespace

std::span<const Operation> all_operations() {
    return operations;
}

const Operation* find_operation(std::string_view name) {
    for (const Operation& operation : operations) {
        if (operation.name == name) return &operation;
    }
    return nullptr;
}

}  // namespace holdfast::guirpc
