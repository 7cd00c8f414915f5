#include "client/formats/boinc_state/placeholder_state.h"

#include "client/formats/protocol/host_blocks.h"
#include "client/formats/protocol/project_blocks.h"
#include "client/formats/protocol/statistics.h"

namespace holdfast {
namespace {

// The host's identifier is the one mark that the stock client keeps when it rewrites a state. The rest of it is random,
// in case somebody goes on from there.
constexpr std::string_view placeholder_mark = "000000000000";
constexpr std::string_view summary_mark = "<!-- A summary by Holdfast. `holdfast export` writes the whole state. -->";

void occupy_slots(State& state, int slots) {
    constexpr ProjectId project{1};
    constexpr VersionId version{1};
    state.projects[project] = {.id = project,
                               .url = placeholder_url,
                               .authenticator = "none",
                               .name = "Holdfast has the work here. Stop BOINC, and run: holdfast export",
                               .suspended = true,
                               .no_new_work = true,
                               .master_wanted = false};
    state.versions[version] = {version, project, {.key = {.app = "placeholder", .number = 1}, .flops = 1e9}};
    const WallTime never = from_unix_seconds(1e10);
    for (int slot = 0; slot < slots; ++slot) {
        const TaskId id{slot + 1};
        state.tasks[id] = {.id = id,
                           .project = project,
                           .version = version,
                           .spec = {.name = fmt::format("slot_{}", slot), .workunit = "slots", .deadline = never},
                           .stage = Stage::computing,
                           .suspended = true,
                           .slot = slot,
                           .started = true};
    }
}

void summarise(xml::Writer& out, const Project& project) {
    out.open("project");
    out.text("master_url", project.url);
    out.text("project_name", project.name);
    write_account(out, project.account);
    out.integer("hostid", project.host_id);
    out.real("resource_share", project.preferences.resource_share);
    out.flag("suspended_via_gui", project.suspended);
    out.flag("dont_request_more_work", project.no_new_work);
    out.flag("detach_when_done", project.detach_when_done);
    out.flag("ended", project.ended);
    out.flag("attached_via_acct_mgr", project.management.assigned);
    out.close();
}

}  // namespace

StockFiles write_placeholder(std::string_view random_digits, int slots) {
    State state;
    state.client.cross_project_id = fmt::format("{}{}", placeholder_mark, random_digits);
    state.client.network.lasting = RunMode::never;
    if (slots > 0) occupy_slots(state, slots);
    return write_stock_state(state, {}, {});
}

bool stems_from_placeholder(std::string_view state) {
    constexpr std::string_view tag = "<host_cpid>";
    const std::size_t at = state.find(tag);
    return at != std::string_view::npos && state.substr(at + tag.size()).starts_with(placeholder_mark);
}

std::string write_state_summary(const State& state, const HostInfo& host, const std::vector<CardGroup>& cards,
                                Now now) {
    xml::Writer out;
    out.raw(summary_mark);
    out.open("client_state");
    write_host_info(out, host, cards, CoprocsInside::yes);
    write_time_stats(out, state.client.availability, now.wall);
    write_net_stats(out, state.client.net_stats);
    for (const auto& [id, project] : state.projects) summarise(out, project);
    if (!host.platforms.empty()) out.text("platform_name", host.platforms.front());
    write_client_version(out, "core_client_");
    return out.take();
}

bool is_state_summary(std::string_view bytes) {
    return bytes.starts_with(summary_mark);
}

}  // namespace holdfast
