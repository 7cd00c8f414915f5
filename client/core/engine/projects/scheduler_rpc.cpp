#include "client/core/engine/projects/scheduler_rpc.h"

#include <algorithm>

#include "api/base/plural.h"
#include "api/base/text.h"
#include "client/core/engine/projects/apply_reply.h"
#include "client/core/engine/projects/build_request.h"
#include "client/core/engine/projects/cpid.h"
#include "client/core/engine/projects/global_prefs.h"
#include "client/core/engine/projects/statistics.h"
#include "client/core/model/managed_prefs.h"
#include "client/core/policy/resource_usage.h"
#include "client/core/policy/work_fetch/rpc_backoff.h"

namespace holdfast {
namespace {

using namespace std::chrono_literals;

constexpr int failures_per_master_fetch = 10;
constexpr Seconds longest_server_delay = 28 * 24h;

bool asks_for_work(const Wants& wants) {
    return std::any_of(wants.begin(), wants.end(), [](const auto& entry) { return !entry.second.refusal; });
}

std::string purpose(const Wants& wants, std::size_t reports) {
    std::vector<std::string> parts;
    if (reports > 0) parts.push_back("reporting " + counted(reports, "task"));
    for (const auto& [resource, want] : wants) {
        if (!want.refusal)
            parts.push_back(fmt::format("asking for {} of {} work", describe(want.request.work), resource));
    }
    return parts.empty() ? "Contacting the scheduler" : "Contacting the scheduler: " + join(parts, ", ");
}

// How long the devices that the request was for can do without it.
Seconds fed_for(const Wants& wants) {
    Seconds time = Seconds::max();
    for (const auto& [resource, want] : wants) {
        if (!want.refusal && !want.hoping_for_other) time = std::min(time, want.fed_for);
    }
    return time;
}

// All that it said, as one line.
std::string words_of(const SchedulerReply& reply) {
    constexpr std::size_t most_bytes = 600;
    std::vector<std::string> texts;
    std::size_t bytes = 0;
    for (const ServerMessage& message : reply.messages) {
        std::string text = printable(trim(message.text).substr(0, most_bytes));
        if (text.ends_with('.')) text.pop_back();
        if (text.empty() || std::count(texts.begin(), texts.end(), text) > 0) continue;
        bytes += text.size();
        texts.push_back(std::move(text));
        if (bytes > most_bytes) break;
    }
    return join(texts, "; ");
}

Wants refused(Wants wants, const Reason& reason) {
    for (auto& [resource, want] : wants) {
        if (!want.refusal) want = {.refusal = reason};
    }
    return wants;
}

}  // namespace

SchedulerRpc::SchedulerRpc(Context& context, DeviceHealth& device_health, TaskLifecycle& lifecycle,
                           ExitHandler& exit_handler)
    : context_(context), device_health_(device_health), lifecycle_(lifecycle), exit_handler_(exit_handler) {}

void SchedulerRpc::user_asked() {
    user_asked_until_ = context_.now().mono + 5min;
}

bool SchedulerRpc::is_asking_for_work() const {
    return std::any_of(calls_.begin(), calls_.end(),
                       [](const auto& entry) { return asks_for_work(entry.second.wants); });
}

// When there is something to tell the project, whether or not work is wanted.
std::optional<MonoTime> SchedulerRpc::due(const Project& project) const {
    const MonoTime now = context_.now().mono;
    if (project.update_wanted) return now;
    if (project.suspended) return std::nullopt;

    if (lifecycle_.transfers().awaits_contact(project.id)) return now;
    const bool is_done_with = project.no_new_work && context_.indexed.holdings(project.id).tasks.empty();
    NextWake due{is_done_with ? std::nullopt : project.next_contact};
    if (!project.trickles.empty()) {
        const auto wait = trickles_wait_until_.find(project.id);
        due.at(wait == trickles_wait_until_.end() ? now : wait->second);
    }
    const std::set<TaskId>& reporting = context_.indexed.holdings(project.id).reporting;
    if (reporting.size() >= reports_worth_a_request) return now;
    if (reporting.empty()) return due.next;
    const Snapshot snapshot = context_.snapshot();
    for (const TaskId id : reporting) due.at(snapshot.now.to_mono(report_due(snapshot, context_.task(id))));
    return due.next;
}

bool SchedulerRpc::is_free(const Project& project) const {
    return !is_contacting(project.id) && project.leaving == Leaving::no && !url_change_.is_moving(project.id) &&
           !project.authenticator.empty() && (project.update_wanted || !context_.network_stopped());
}

bool SchedulerRpc::is_time(const Project& project, std::optional<MonoTime> time, NextWake& next_wake) const {
    if (!time) return false;
    const MonoTime allowed = std::max({*time, project.contact.until, project.server_delay_until});
    if (allowed > context_.now().mono) next_wake.at(allowed);
    return allowed <= context_.now().mono;
}

void SchedulerRpc::step(const Forecast& forecast, NextWake& next_wake) {
    // A request that described the host without its cards would draw the wrong work.
    if (!device_health_.is_settled()) return;
    const MonoTime now = context_.now().mono;
    const std::optional<Reason> stopped = context_.network_stopped();
    if (stopped && (now >= user_asked_until_ || stopped->why == Why::stopping || stopped->why == Why::storage_failing))
        return;

    std::set<ProjectId> to_tell;
    for (const auto& [id, project] : context_.state().projects) {
        if (!is_free(project)) continue;
        if (!url_change_.begin_if_due(project) && is_time(project, due(project), next_wake)) to_tell.insert(id);
    }
    const Snapshot snapshot = context_.snapshot();
    if (const Seconds sated = buffer_full_for(snapshot, forecast); sated > 0s) {
        if (!context_.runs.empty()) next_wake.at(now + sated);
        if (to_tell.empty()) return;
    }
    // Some refusals give way when a device is about to run dry.
    for (const Lane& lane : forecast.lanes) {
        Seconds dry = lane.busy;
        for (const Lane::Rest& rest : lane.rests) dry = rest.time > 3min ? std::min(dry, rest.time) : dry;
        if (dry > 3min && !context_.runs.empty()) next_wake.at(now + std::max<Seconds>(dry - 2min, 1min));
    }
    for (auto& [id, wants] : wants_from_all(snapshot, forecast)) {
        const Project& project = context_.project(id);
        if (!is_free(project)) continue;
        // One request for work at a time, or two projects would fill the same gap.
        if (stopped || is_asking_for_work()) wants = refused(std::move(wants), stopped.value_or(Reason{Why::asking}));
        bool pressing = false;
        for (const auto& [resource, want] : wants) {
            if (want.refusal) next_wake.at(want.refusal->until);
            pressing |= want.pressing;
        }
        if (!to_tell.contains(id) && !(pressing && is_time(project, now, next_wake))) continue;
        if (project.master_wanted || project.schedulers.empty()) {
            fetch_master(project, fed_for(wants));
        } else if (context_.disk_usage.is_ready_for_request()) {
            send_request(id, std::move(wants));
        }
    }
}

std::optional<SchedulerRpc::Call> SchedulerRpc::end_call(ProjectId project, std::int64_t serial) {
    context_.replan_now();
    const auto call = calls_.find(project);
    if (call == calls_.end() || call->second.serial != serial) return std::nullopt;
    return std::move(calls_.extract(call).mapped());
}

void SchedulerRpc::fetch_master(const Project& project, Seconds fed) {
    calls_[project.id] = {++last_serial_};
    context_.ports.servers.fetch_master(
        project.url, [this, fed, id = project.id, serial = last_serial_](Result<std::vector<std::string>> urls) {
            if (!end_call(id, serial)) return;
            Project& edited = context_.indexed.edit(id);
            // Schedulers that are already known may work though the page does not.
            edited.master_wanted = false;
            if (!urls)
                return failed(id, "its master page: " + urls.error().message, fed,
                              context_.ports.servers.not_before(edited.url));
            const auto first =
                static_cast<std::ptrdiff_t>(context_.ports.random.uniform() * static_cast<double>(urls->size()));
            std::rotate(urls->begin(), urls->begin() + first, urls->end());
            edited.schedulers = std::move(*urls);
        });
}

void SchedulerRpc::send_request(ProjectId id, Wants wanted) {
    // What it sends must be kept, whatever fills the disk meanwhile.
    if (const Status room = asks_for_work(wanted) ? context_.ports.store.reserve() : Status(); !room)
        return context_.pause_starts(room.error());
    lifecycle_.drop_expired(id);
    // A server takes a number lower than the last that it saw for a copied host, so this one must be on the disk first.
    ++context_.indexed.edit(id).rpc_seqno;
    if (!context_.save(Survives::a_power_cut)) return;

    Project& project = context_.indexed.edit(id);
    const SchedulerRequest request = build_request(context_, project, wanted);
    context_.log(id, purpose(wanted, request.reported.size()));
    Call& call =
        calls_[id] = {++last_serial_,          std::move(wanted),  {}, std::exchange(project.update_wanted, false),
                      project.trickles.size(), context_.now().mono};
    for (const ReportedTask& report : request.reported)
        call.reported.push_back(context_.indexed.find_task(id, report.name)->id);

    context_.ports.servers.contact(
        project.schedulers.front(), request,
        [this, id, serial = call.serial, url = project.schedulers.front()](Result<SchedulerReply> reply) {
            const auto ended = end_call(id, serial);
            if (!ended) return;
            if (reply) return replied(id, *ended, std::move(*reply));
            context_.indexed.edit(id).update_wanted |= ended->update_wanted;
            failed(id, reply.error().message, fed_for(ended->wants), context_.ports.servers.not_before(url));
        });
}

void SchedulerRpc::failed(ProjectId id, const std::string& cause, Seconds fed, MonoTime not_before) {
    Project& project = context_.indexed.edit(id);
    const double chance = context_.ports.random.uniform();
    const int failures = ++project.contact.failures;
    if (context_.indexed.holdings(id).versions.empty()) fed = Seconds::max();  // it has never had work for this host
    const Seconds delay = std::max(backoff_while_idle(contact_backoff(failures, chance), failures, fed, chance),
                                   not_before - context_.now().mono);
    project.contact.until = context_.now().mono + delay;
    project.contact_error = cause;
    project.master_wanted |= project.contact.failures % failures_per_master_fetch == 0;
    if (!project.schedulers.empty())
        std::rotate(project.schedulers.begin(), project.schedulers.begin() + 1, project.schedulers.end());
    context_.log(id, fmt::format("The request failed: {}. Trying again in {}", cause, describe(delay)),
                 Severity::error);
}

void SchedulerRpc::replied(ProjectId id, const Call& call, SchedulerReply reply) {
    Project& project = context_.indexed.edit(id);
    const Now now = context_.now();
    if (!reply.project_name.empty() && !reply.project_is_down) project.name = reply.project_name;
    take_messages(project, call, reply);
    project.scheduler_message = words_of(reply);

    // Every request lists every task, so a host with very many makes fewer of them.
    const Seconds own_pace = 1ms * static_cast<double>(context_.indexed.holdings(id).tasks.size()) + 100ms;
    project.server_delay_until =
        now.mono + std::clamp(reply.request_delay.value_or(1s), own_pace, std::max(own_pace, longest_server_delay));
    if (reply.project_is_down) {
        project.update_wanted |= call.update_wanted;
        const std::string& words = project.scheduler_message;
        return failed(id, "the project is down" + (words.empty() ? " for maintenance" : ": " + words),
                      fed_for(call.wants));
    }
    project.key_refused = reply.key_refused;
    if (reply.key_refused) return failed(id, "the project does not accept the account key", Seconds::max());
    take_account(project, reply);
    take_trickles(project, call, reply);
    project.last_contact = now.wall;
    project.next_contact =
        reply.next_contact_delay > 0s ? std::optional(now.mono + *reply.next_contact_delay) : std::nullopt;

    const std::map<VersionId, int> received = apply_reply(context_, lifecycle_, exit_handler_, id, std::move(reply));

    weigh_answer(project, call, received);
    lifecycle_.transfers().scheduler_answered(id, call.sent);
    const auto is_held = [&](TaskId task) { return context_.state().tasks.contains(task); };
    if (!call.reported.empty() && std::all_of(call.reported.begin(), call.reported.end(), is_held)) {
        failed(id, "the scheduler acknowledged none of the reports", Seconds::max());
    } else {
        project.contact = {};
        project.contact_error.clear();
    }
    // The server will not send this again. A failure is dealt with where every failure to save is.
    (void)context_.save(Survives::a_power_cut);
}

void SchedulerRpc::take_account(Project& project, const SchedulerReply& reply) {
    renew_host_cpid(context_, project, reply);
    if (reply.host_id) {
        project.host_id = *reply.host_id;
        project.rpc_seqno = 0;
    }
    const Account before = project.account;
    if (reply.account) project.account = *reply.account;
    // All users of a dynamic manager may share one account, so only the manager knows this one's credit.
    if (project.management.assigned && context_.state().client.manager.dynamic) {
        project.account.user_credit = before.user_credit;
        project.account.user_recent_credit = before.user_recent_credit;
    }
    if (reply.account) record_credit(context_, project);
    if (reply.preferences) set_own_preferences(project, *reply.preferences);
    if (reply.links) project.links = *reply.links;
    if (reply.feeds) project.feeds = *reply.feeds;
    if (!reply.code_sign_key.empty()) project.code_sign_key = reply.code_sign_key;
    project.without_apps = reply.without_apps;
    // Nothing would ever ask again, if it had no applications for any of this host's processors.
    const auto is_without = [&](std::string_view kind) {
        return std::count(reply.without_apps.begin(), reply.without_apps.end(), kind) > 0;
    };
    const auto& devices = context_.state().devices;
    if (is_without(resource::cpu) && std::all_of(devices.begin(), devices.end(), [&](const auto& entry) {
            return is_without(entry.second.card.resource);
        }))
        project.without_apps.clear();
    if (reply.symbol_store) project.symbol_store = *reply.symbol_store;
    if (reply.desired_disk_bytes) project.desired_disk_bytes = *reply.desired_disk_bytes;
    project.send_full_workload |= reply.send_full_workload;
    project.ended = reply.ended;
    project.non_cpu_intensive = reply.non_cpu_intensive;
    project.strict_memory_bound = reply.strict_memory_bound;
    if (reply.trickle_urls) project.trickle_urls = *reply.trickle_urls;
    consider_web_preferences(context_,
                             {project.url, project.schedulers.front(), reply.web_preferences, project.account.venue});
    url_change_.announced(project, reply.master_url);
}

void SchedulerRpc::take_messages(const Project& project, const Call& call, const SchedulerReply& reply) {
    // Most notices are about why no work was sent, so only a request for work can show that one is out of date.
    if (asks_for_work(call.wants) && !reply.project_is_down) {
        context_.notices.withdraw([&](const Notice& notice) {
            const auto repeats = [&](const ServerMessage& message) { return message.text == notice.text; };
            return notice.from == Notice::From::scheduler && notice.project == project.title() &&
                   std::none_of(reply.messages.begin(), reply.messages.end(), repeats);
        });
    }
    const WallTime now = context_.now().wall;
    for (const ServerMessage& message : reply.messages) {
        if (message.notice) {
            context_.notices.post({.from = Notice::From::scheduler,
                                   .project = project.title(),
                                   .text = message.text,
                                   .published = now,
                                   .arrived = now});
        }
        context_.log(project.id, message.text, message.notice ? Severity::notice : Severity::info);
    }
    for (const std::string& problem : reply.problems) context_.log(project.id, problem, Severity::error);
}

void SchedulerRpc::take_trickles(Project& project, const Call& call, const SchedulerReply& reply) {
    for (const Trickle& trickle : reply.trickles) trickles_.deliver(project.id, trickle);
    if (call.trickles == 0) return;
    if (reply.trickles_acknowledged) {
        project.trickles.erase(project.trickles.begin(),
                               project.trickles.begin() + static_cast<std::ptrdiff_t>(call.trickles));
        trickles_wait_until_.erase(project.id);
    } else {
        // They ride on every request, but a server that never takes them is not pestered.
        trickles_wait_until_[project.id] = context_.now().mono + 4h;
    }
}

void SchedulerRpc::weigh_answer(Project& project, const Call& call, const std::map<VersionId, int>& received) {
    const Forecast outlook = forecast(context_.snapshot());
    const MonoTime now = context_.now().mono;
    const auto back_off = [&](Backoff& backoff, Seconds fed) {
        const double chance = context_.ports.random.uniform();
        ++backoff.failures;
        backoff.until =
            now + backoff_while_idle(no_work_backoff(backoff.failures, chance), backoff.failures, fed, chance);
    };
    int total = 0;
    for (const auto& [resource, want] : call.wants) {
        bool any = false;
        bool unrestricted = false;
        for (const auto& [version, count] : received) {
            const auto drain = outlook.drains.find(version);
            if (!context_.state().versions.contains(version) ||
                context_.version(version).spec.usage.resource != resource)
                continue;
            total += count;
            const bool queued = drain != outlook.drains.end();
            any |= queued || tuning_of(context_.snapshot(), context_.version(version)).light;
            unrestricted |= queued && !drain->second.restriction;
        }
        if (any) project.no_work.erase(resource);
        if (any || !want.refusal) project.no_work_messages.erase(resource);
        if (!any && !want.refusal && !project.scheduler_message.empty())
            project.no_work_messages[resource] = project.scheduler_message;
        if (unrestricted) project.no_other_work.erase(resource);
        if (want.refusal || project.update_wanted) continue;
        // Only a project that has had such work before is worth asking often.
        const auto& versions = context_.indexed.holdings(project.id).versions;
        const bool has_had = std::any_of(versions.begin(), versions.end(), [&, &kind = resource](const auto& entry) {
            return context_.version(entry.second).spec.usage.resource == kind;
        });
        if (!any) back_off(project.no_work[resource], has_had ? want.fed_for : Seconds::max());
        if (want.hoping_for_other && !unrestricted) back_off(project.no_other_work[resource], Seconds::max());
    }
    if (asks_for_work(call.wants) || total > 0) context_.log(project.id, "Got " + counted(total, "new task"));
}

}  // namespace holdfast
