#include "client/core/engine/projects/account_manager.h"

#include <algorithm>
#include <cmath>

#include "client/core/engine/projects/global_prefs.h"
#include "client/core/engine/projects/manager_assignments.h"
#include "client/core/engine/projects/statistics.h"
#include "client/core/model/managed_prefs.h"
#include "client/core/policy/device_eligibility.h"
#include "client/core/policy/runtime_estimate.h"
#include "client/core/ports/boinc_files.h"
#include "client/core/ports/web_rpc.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view failure_notice = "The account manager refuses this host";

Seconds doubling(int times) {
    return std::min<Seconds>(10min * std::exp2(std::min(times, 10)), 24h);
}

}  // namespace

void AccountManager::resume() {
    auto filed = context_.ports.boinc_files.manager();
    if (!filed)
        return context_.log("The account manager's files are not used: " + filed.error().message, Severity::notice);
    const AccountManagerInfo& held = context_.state().client.manager;
    // Our own files hold no password once there is a key, so one that is there has been put there to be used.
    const bool news = *filed && ((*filed)->url != held.url || (*filed)->password_hash != held.password_hash ||
                                 (*filed)->authenticator != held.authenticator);
    if (!news || (!has_login(**filed) && !held.url.empty())) return;
    if ((*filed)->signing_key.empty() && (*filed)->url == held.url) (*filed)->signing_key = held.signing_key;
    context_.log("Using the account manager at " + (*filed)->url);
    context_.indexed.edit_client().manager = std::move(**filed);
}

OrRefusal<void> AccountManager::join(const std::string& url, const std::string& login, const std::string& password_hash,
                                     Services::ManagerDone done) {
    const auto canonical = canonical_url(url);
    if (!canonical) return refuse(refusal_code::invalid_url, canonical.error().message);
    if (context_.settings.options.disallow_attach) {
        return refuse(refusal_code::other, "<disallow_attach> in cc_config.xml forbids adding an account manager");
    }
    if (asking_) return refuse(refusal_code::busy, "a request to the account manager is under way");
    const AccountManagerInfo& held = context_.state().client.manager;
    const bool same = same_project(held.url, *canonical);
    if (!same && has_login(held)) return refuse(refusal_code::other, fmt::format("leave {} first", held.url));
    AccountManagerInfo manager = same ? held : AccountManagerInfo();
    manager.url = *canonical;
    manager.login = login;
    manager.password_hash = password_hash;
    manager.authenticator.clear();
    if (!has_login(manager)) return refuse(refusal_code::other, "the name or the password is missing");
    ask(std::move(manager), true, std::move(done));
    return {};
}

OrRefusal<void> AccountManager::synchronise(Services::ManagerDone done) {
    const AccountManagerInfo& held = context_.state().client.manager;
    if (!has_login(held)) return refuse(refusal_code::other, "this host has no account manager");
    if (asking_) return refuse(refusal_code::busy, "a request to the account manager is under way");
    ask(held, false, std::move(done));
    return {};
}

Status AccountManager::leave() {
    if (context_.state().client.manager.url.empty()) return {};
    // The files go first, or a crash would leave them to join it again.
    if (Status removed = context_.ports.boinc_files.keep(AccountManagerInfo()); !removed) return removed;
    context_.log("Left the account manager at " + std::exchange(context_.indexed.edit_client().manager, {}).url);
    for (const auto& [id, project] : context_.state().projects) {
        if (project.management.assigned) set_management(context_.indexed.edit(id), false, {}, {});
    }
    context_.notices.withdraw([](const Notice& notice) { return notice.text.starts_with(failure_notice); });
    ++departures_;
    return {};
}

bool AccountManager::is_starved() const {
    const auto lacks_work = [](const auto& entry) { return entry.second.why == Why::no_tasks; };
    return !context_.snapshot().computing_stopped &&
           (context_.state().tasks.empty() ||
            std::any_of(parts_.plan.idle.begin(), parts_.plan.idle.end(), lacks_work));
}

// Those that wait to be detached until the manager has been told of their last work.
std::vector<ProjectId> AccountManager::finished_projects() const {
    std::vector<ProjectId> finished;
    for (const auto& [id, project] : context_.state().projects) {
        if (project.detach_when_done && project.management.assigned && project.leaving == Leaving::no &&
            context_.indexed.holdings(id).tasks.empty() && !parts_.scheduler_rpc.is_contacting(id))
            finished.push_back(id);
    }
    return finished;
}

void AccountManager::detach_finished(const std::map<ProjectId, int>& told) {
    for (const ProjectId id : finished_projects()) {
        const Totals& totals = context_.project(id).totals;
        if (told.contains(id) && told.at(id) == totals.succeeded + totals.failed)
            context_.indexed.edit(id).leaving = Leaving::detach;
    }
}

void AccountManager::step(NextWake& next_wake) {
    const AccountManagerInfo& manager = context_.state().client.manager;
    if (!has_login(manager) || asking_ || context_.network_stopped() || !parts_.device_health.is_settled()) return;
    const MonoTime now = context_.now().mono;
    if (!manager.dynamic || manager.failures > 0 || !is_starved()) {
        starved_until_.reset();
        starved_requests_ = 0;
    } else if (!starved_until_) {
        starved_until_ = now + doubling(starved_requests_++);
    }
    MonoTime due = std::min(manager.next_contact, starved_until_.value_or(manager.next_contact));
    if (manager.failures == 0 && !finished_projects().empty()) due = std::min(due, last_asked_ + 1min);
    if (due > now) return next_wake.at(due);
    starved_until_.reset();
    ask(manager, false, {});
}

ManagerRequest AccountManager::compose(AccountManagerInfo manager) const {
    const Snapshot snapshot = context_.snapshot();
    const State& state = snapshot.state;
    ManagerRequest request{std::move(manager),       context_.host,
                           card_groups(snapshot),    context_.settings.preferences,
                           context_.web_preferences, state.client.computing.lasting,
                           state.client.availability};
    request.net_stats = state.client.net_stats;
    request.now = snapshot.now.wall;
    const DiskReport disk = context_.disk_usage.report();
    for (const auto& [id, project] : state.projects) {
        ManagerRequest::Attached& attached = request.projects.emplace_back(ManagerRequest::Attached{
            .project = project, .disk_bytes = disk.project_bytes.at(id), .disk_share_bytes = disk.share_bytes.at(id)});
        for (const auto& [name, task_id] : context_.indexed.holdings(id).tasks) {
            const Task& task = state.tasks.at(task_id);
            const Seconds left = time_left(snapshot, task, likely_card(snapshot, task));
            (task.started ? attached.in_progress : attached.not_started) += left;
            const bool active = task.started && task.stage == Stage::computing;
            // A manager cuts what is told at once to what the host could have done since the last request.
            if (active) add_to_totals(context_, task, progress_of(snapshot, task).elapsed, attached.project.totals);
            if (!request.manager.send_all_tasks && !(request.manager.send_active_tasks && active)) continue;
            const auto run = snapshot.runs.find(task_id);
            request.tasks.push_back({task, project.url, snapshot.version(task.version).spec.key,
                                     progress_of(snapshot, task), left,
                                     run != snapshot.runs.end() && run->second.phase == Phase::running});
        }
    }
    return request;
}

void AccountManager::ask(AccountManagerInfo manager, bool joining, Services::ManagerDone done) {
    asking_ = true;
    context_.log("Contacting the account manager at " + manager.url);
    last_asked_ = context_.now().mono;
    std::map<ProjectId, int> told;  // how many tasks have ended
    for (const auto& [id, project] : context_.state().projects)
        told[id] = project.totals.succeeded + project.totals.failed;
    const auto answered = [this, manager, joining, told, done = std::move(done),
                           departures = departures_](OrRefusal<ManagerReply> reply) {
        asking_ = false;
        context_.replan_now();
        OrRefusal<std::vector<std::string>> outcome =
            refuse(refusal_code::other, "this host has left the account manager");
        if (departures == departures_) {
            outcome = reply.and_then([&](const ManagerReply& sound) { return take(manager, sound); });
            if (outcome) detach_finished(told);
            if (!outcome && joining)
                context_.log("Could not join the account manager: " + outcome.error().message, Severity::error);
            if (!outcome && !joining) failed(outcome.error());
        }
        if (done) done(std::move(outcome));
    };
    context_.ports.web_rpc.ask_manager(compose(std::move(manager)), answered);
}

void AccountManager::failed(const Refusal& refusal) {
    AccountManagerInfo& manager = context_.indexed.edit_client().manager;
    const Seconds delay = doubling(manager.failures++) * (0.5 + context_.ports.random.uniform() / 2);
    manager.next_contact = context_.now().mono + delay;
    manager.error = refusal.message;
    context_.log(fmt::format("The request to the account manager failed: {}. Trying again in {}", refusal.message,
                             describe(delay)),
                 Severity::error);
    manager.login_refused = refusal.code == refusal_code::bad_password || refusal.code == refusal_code::not_found;
    if (manager.login_refused) {
        context_.log(fmt::format("{}: {}. Join it again with your present password", failure_notice, refusal.message),
                     Severity::notice);
    }
}

OrRefusal<std::vector<std::string>> AccountManager::take(AccountManagerInfo manager, ManagerReply reply) {
    // The key decides which projects may run programs here, so a reply under another one is not the manager's.
    if (reply.signing_key.empty()) return refuse(refusal_code::other, "its reply has no signing key");
    if (!manager.signing_key.empty() && manager.signing_key != reply.signing_key) {
        return refuse(refusal_code::other,
                      "its signing key has changed. If you trust the new one, leave it and join again");
    }
    if (!reply.name.empty()) manager.name = reply.name;
    if (manager.name.empty()) manager.name = manager.url;
    if (!reply.authenticator.empty()) {
        manager.authenticator = reply.authenticator;
        manager.password_hash.clear();
    }
    if (!reply.user_name.empty()) manager.user_name = reply.user_name;
    if (reply.feeds) manager.feeds = *reply.feeds;
    manager.signing_key = reply.signing_key;
    if (!reply.opaque.empty()) manager.opaque = reply.opaque;
    manager.team_name = reply.team_name;
    manager.send_all_tasks = reply.send_all_tasks;
    manager.send_active_tasks = reply.send_active_tasks;
    manager.keywords = reply.keywords;
    manager.dynamic = reply.dynamic;
    manager.no_project_notices = reply.no_project_notices;
    manager.credit = manager.recent_credit = 0;
    for (const Assignment& assignment : reply.assignments) {
        manager.credit += assignment.credit;
        manager.recent_credit += assignment.recent_credit;
    }
    manager.previous_host_id = context_.host.cross_project_id;
    manager.next_contact = context_.now().mono + std::clamp<Seconds>(reply.repeat.value_or(24h), 1min, 28 * 24h);
    manager.failures = 0;
    manager.error.clear();
    manager.login_refused = false;
    context_.indexed.edit_client().manager = manager;
    context_.notices.withdraw([](const Notice& notice) { return notice.text.starts_with(failure_notice); });

    for (const Assignment& assignment : reply.assignments) {
        if (is_overruled(context_.state(), assignment, reply.assignments)) continue;
        const Status followed = follow_assignment(parts_, assignment);
        if (!followed)
            reply.messages.push_back(fmt::format("Left out {}: {}", assignment.url, followed.error().message));
    }
    for (const std::string& message : reply.messages) context_.log(fmt::format("{}: {}", manager.name, message));
    consider_web_preferences(context_, {manager.url, manager.url, std::move(reply.web_preferences), reply.venue});
    const Status saved =
        context_.save(Survives::a_power_cut).and_then([&] { return context_.ports.boinc_files.keep(manager); });
    if (!saved) return refuse(refusal_code::other, saved.error().message);
    return std::move(reply.messages);
}

}  // namespace holdfast
