#include "client/core/engine/host/state_summary.h"

#include <bit>

#include "client/core/policy/device_eligibility.h"

namespace holdfast {

// A change of who or what is attached is written at once, and one of credit within a minute.
void StateSummary::step(const Snapshot& snapshot, BoincFiles& files, MessageLog& log, NextWake& next_wake) {
    protect_slots(snapshot, files);
    const State& state = snapshot.state;
    const HostInfo& host = snapshot.host;
    std::string identity =
        fmt::format("{} {} {} {}\n", host.cross_project_id, host.domain_name, host.cpu_flops, state.devices.size());
    std::string figures;
    for (const auto& [id, project] : state.projects) {
        const Account& account = project.account;
        identity += fmt::format("{} {} {} {} {} {} {} {} {} {} {} {} {} {} {}\n", project.url, project.name,
                                project.host_id, account.user_name, account.team_name, account.venue,
                                account.email_hash, account.cross_project_id, account.external_cpid,
                                project.preferences.resource_share, project.suspended, project.no_new_work,
                                project.detach_when_done, project.ended, project.management.assigned);
        figures += fmt::format("{} {} {} {}\n", account.user_credit, account.user_recent_credit, account.host_credit,
                               account.host_recent_credit);
    }
    const Now now = snapshot.now;
    if (identity == identity_ && figures == figures_) return;
    if (identity == identity_ && now.mono < written_ + 1min) return next_wake.at(written_ + 1min);
    identity_ = std::move(identity);
    figures_ = std::move(figures);
    written_ = now.mono;
    const Status written = files.write_summary(state, host, card_groups(snapshot), now);
    if (!written) log.write("Could not write client_state.xml for other programs: " + written.error().message);
}

// With room to spare, so that this is rare and comes before a slot holds any work.
void StateSummary::protect_slots(const Snapshot& snapshot, BoincFiles& files) {
    int highest = -1;
    for (const TaskId id : snapshot.queue.begun) highest = std::max(highest, snapshot.task(id).slot.value_or(-1));
    for (const auto& [id, run] : snapshot.runs) highest = std::max(highest, snapshot.task(id).slot.value_or(-1));
    if (highest < protected_slots_) return;
    const auto count = static_cast<int>(std::bit_ceil(static_cast<unsigned>(highest) + 8));
    if (files.protect_slots(count)) protected_slots_ = count;
}

}  // namespace holdfast
