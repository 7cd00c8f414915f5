#include "client/core/engine/projects/cpid.h"

#include <tuple>

namespace holdfast {
namespace {

// Accounts of the same age, or of none, must still agree on one.
auto seniority(const Account& account) {
    const WallTime made = account.cpid_time == WallTime() ? account.user_created : account.cpid_time;
    return std::tuple(made == WallTime(), made, account.cross_project_id);
}

}  // namespace

std::string user_cpid(const State& state, const Project& project) {
    const Account* oldest = &project.account;
    for (const auto& [id, other] : state.projects) {
        const Account& account = other.account;
        if (account.email_hash.empty() || account.email_hash != project.account.email_hash ||
            account.cross_project_id.empty())
            continue;
        if (oldest->cross_project_id.empty() || seniority(account) < seniority(*oldest)) oldest = &account;
    }
    return oldest->cross_project_id;
}

// Two hosts with one identifier would go on taking each other's record, and the server would cancel their tasks.
void renew_host_cpid(Context& context, const Project& project, const SchedulerReply& reply) {
    if (!reply.host_id || project.host_id == 0) return;
    std::string& id = context.indexed.edit_client().cross_project_id;
    id.clear();
    while (id.size() < 32) id += "0123456789abcdef"[static_cast<int>(context.ports.random.uniform() * 16)];
    context.host.cross_project_id = id;
    context.log(project.id, "The project has taken this host for a copy of another, so it has a new identifier: " + id);
}

}  // namespace holdfast
