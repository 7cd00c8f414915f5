#include "client/engine/contacts.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/engine/intake.h"
#include "client/engine/request.h"
#include "client/engine/tally.h"
#include "client/engine/wishes.h"
#include "client/policy/estimate.h"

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
    if (reports > 0) parts.push_back(fmt::format("reporting {} task{}", reports, reports == 1 ? "" : "s"));
    for (const auto& [resource, want] : wants) {
        if (!want.refusal)
            parts.push_back(fmt::format("asking for {} of {} work", describe(want.request.work), resource));
    }
    return parts.empty() ? "Contacting the scheduler" : "Contacting the scheduler: " + join(parts, ", ");
}

// Those still to be downloaded count, since their room is as good as taken.
double bytes_in_files(const State& state) {
    double bytes = 0;
    for (const auto& [id, file] : state.files) bytes += file.spec.bytes;
    return bytes;
}

}  // namespace

Contacts::Contacts(Context& context, Fleet& fleet, Lifecycle& lifecycle, Aftermath& aftermath)
    : context_(context),
      fleet_(fleet),
      lifecycle_(lifecycle),
      aftermath_(aftermath),
      used_disk_bytes_(bytes_in_files(context.state())) {}

Wants Contacts::wants(const Project& project, const Forecast& forecast) const {
    const double room = disk_room(context_.settings.preferences, context_.host.disk_bytes,
                                  context_.host.disk_free_bytes, used_disk_bytes_);
    Wants wanted = wants_from(context_.snapshot(), forecast, project, room);
    std::optional<Reason> refusal = context_.network_stopped();
    if (!project.moved_to.empty()) refusal = Reason{Why::project_moving, project.title()};
    for (auto& [resource, want] : wanted) {
        if (refusal && !want.refusal) want = {.refusal = refusal};
    }
    return wanted;
}

void Contacts::user_asked() {
    user_asked_until_ = context_.now().mono + 5min;
}

bool Contacts::is_asking_for_work() const {
    return std::any_of(calls_.begin(), calls_.end(),
                       [](const auto& entry) { return asks_for_work(entry.second.wants); });
}

std::map<Resource, Reason> Contacts::refusals(const Project& project, const Forecast& forecast) const {
    std::optional<Reason> general = context_.network_stopped();
    if (!general && !fleet_.is_settled()) general = Reason{Why::starting};
    if (!general && !is_contacting(project.id)) general = contact_barred(project, context_.now().mono);
    std::map<Resource, Reason> reasons;
    for (const auto& [resource, want] : wants(project, forecast)) {
        const Reason otherwise = want.pressing ? Reason{Why::asking, project.title()} : Reason{Why::buffer_full};
        reasons[resource] = want.refusal.value_or(general.value_or(otherwise));
    }
    return reasons;
}

std::optional<MonoTime> Contacts::due(const Project& project, const Wants& wants) const {
    const Snapshot snapshot = context_.snapshot();
    const MonoTime now = snapshot.now.mono;
    if (project.update_wanted) return now;
    if (project.suspended) return std::nullopt;

    Agenda due{project.next_contact};
    if (!project.trickles.empty()) {
        const auto wait = trickles_wait_until_.find(project.id);
        due.at(wait == trickles_wait_until_.end() ? now : wait->second);
    }
    const std::set<TaskId>& reporting = context_.ledger.holdings(project.id).reporting;
    if (reporting.size() >= reports_worth_a_request) return now;
    for (const TaskId id : reporting) due.at(snapshot.now.to_mono(report_due(snapshot, context_.task(id))));
    // One request for work at a time, or two projects would fill the same gap.
    const auto is_pressing = [](const auto& entry) { return entry.second.pressing; };
    if (!is_asking_for_work() && std::any_of(wants.begin(), wants.end(), is_pressing)) return now;
    return due.next;
}

void Contacts::step(const Forecast& forecast, Agenda& agenda) {
    // A request that described the host without its cards would draw the wrong work.
    if (!fleet_.is_settled()) return;
    const MonoTime now = context_.now().mono;
    const std::optional<Reason> stopped = context_.network_stopped();
    if (stopped && (now >= user_asked_until_ || stopped->why == Why::stopping || stopped->why == Why::storage_failing))
        return;
    std::vector<std::pair<double, ProjectId>> order;
    for (const auto& [id, standing] : standings(context_.snapshot())) order.emplace_back(standing, id);
    std::sort(order.begin(), order.end());

    for (const auto& [standing, id] : order) {
        const Project& project = context_.project(id);
        if (is_contacting(id) || project.leaving != Leaving::no || moves_.is_moving(id)) continue;
        if (stopped && !project.update_wanted) continue;
        if (!project.moved_to.empty() && context_.ledger.holdings(id).tasks.empty()) {
            moves_.complete(project);
            continue;
        }
        Wants wanted = wants(project, forecast);
        for (const auto& [resource, want] : wanted) {
            if (want.refusal) agenda.at(want.refusal->why == Why::disk_full ? now + 1min : want.refusal->until);
        }
        const auto time = due(project, wanted);
        if (!time) continue;
        const auto barred = contact_barred(project, now);
        if (barred || *time > now) {
            agenda.at(barred ? std::max(*time, *barred->until) : *time);
        } else if (project.master_wanted || project.schedulers.empty()) {
            fetch_master(project);
        } else {
            if (is_asking_for_work()) {
                for (auto& [resource, want] : wanted) want = {.refusal = Reason{Why::asking}};
            }
            send_request(id, std::move(wanted));
        }
    }
}

std::optional<Contacts::Call> Contacts::end_call(ProjectId project, std::int64_t serial) {
    context_.poke();
    const auto call = calls_.find(project);
    if (call == calls_.end() || call->second.serial != serial) return std::nullopt;
    return std::move(calls_.extract(call).mapped());
}

void Contacts::fetch_master(const Project& project) {
    calls_[project.id] = {++last_serial_};
    context_.ports.servers.fetch_master(
        project.url, [this, id = project.id, serial = last_serial_](Result<std::vector<std::string>> urls) {
            if (!end_call(id, serial)) return;
            Project& edited = context_.ledger.edit(id);
            // Schedulers that are already known may work though the page does not.
            edited.master_wanted = false;
            if (!urls) return failed(id, "its master page: " + urls.error().message);
            const auto first =
                static_cast<std::ptrdiff_t>(context_.ports.random.uniform() * static_cast<double>(urls->size()));
            std::rotate(urls->begin(), urls->begin() + first, urls->end());
            edited.schedulers = std::move(*urls);
        });
}

void Contacts::send_request(ProjectId id, Wants wanted) {
    lifecycle_.drop_expired(id);
    // A server takes a number lower than the last that it saw for a copied host, so this one must be on the disk first.
    ++context_.ledger.edit(id).rpc_seqno;
    if (!context_.save(Survives::a_power_cut)) return;

    Project& project = context_.ledger.edit(id);
    const SchedulerRequest request = compose_request(context_, project, wanted);
    context_.say(id, purpose(wanted, request.reported.size()));
    Call& call = calls_[id] = {
        ++last_serial_, std::move(wanted), {}, std::exchange(project.update_wanted, false), project.trickles.size()};
    for (const ReportedTask& report : request.reported)
        call.reported.push_back(context_.ledger.find_task(id, report.name)->id);

    context_.ports.servers.contact(project.schedulers.front(), request,
                                   [this, id, serial = call.serial](Result<SchedulerReply> reply) {
                                       const auto ended = end_call(id, serial);
                                       if (!ended) return;
                                       if (reply) return replied(id, *ended, std::move(*reply));
                                       context_.ledger.edit(id).update_wanted |= ended->update_wanted;
                                       failed(id, reply.error().message);
                                   });
}

void Contacts::failed(ProjectId id, const std::string& cause) {
    Project& project = context_.ledger.edit(id);
    const Seconds delay = contact_backoff(++project.contact.failures, context_.ports.random.uniform());
    project.contact.until = context_.now().mono + delay;
    project.contact_error = cause;
    project.master_wanted |= project.contact.failures % failures_per_master_fetch == 0;
    if (!project.schedulers.empty())
        std::rotate(project.schedulers.begin(), project.schedulers.begin() + 1, project.schedulers.end());
    context_.say(id, fmt::format("The request failed: {}. Trying again in {}", cause, describe(delay)),
                 Severity::error);
}

void Contacts::replied(ProjectId id, const Call& call, SchedulerReply reply) {
    Project& project = context_.ledger.edit(id);
    const Now now = context_.now();
    if (!reply.project_name.empty() && !reply.project_is_down) project.name = reply.project_name;
    take_messages(project, call, reply);

    // Every request lists every task, so a host with very many makes fewer of them.
    const Seconds own_pace = 1ms * static_cast<double>(context_.ledger.holdings(id).tasks.size()) + 100ms;
    project.server_delay_until =
        now.mono + std::clamp(reply.request_delay.value_or(1s), own_pace, std::max(own_pace, longest_server_delay));
    if (reply.project_is_down) {
        project.update_wanted |= call.update_wanted;
        return failed(id, "the project is down for maintenance");
    }
    take_account(project, reply);
    take_mail(project, call, reply);
    project.last_contact = now.wall;
    project.next_contact =
        reply.next_contact_delay > 0s ? std::optional(now.mono + *reply.next_contact_delay) : std::nullopt;

    const std::map<VersionId, int> received = take_in(context_, lifecycle_, aftermath_, id, std::move(reply));
    used_disk_bytes_ = bytes_in_files(context_.state());
    weigh_answer(project, call, received);
    const auto is_held = [&](TaskId task) { return context_.state().tasks.contains(task); };
    if (!call.reported.empty() && std::all_of(call.reported.begin(), call.reported.end(), is_held)) {
        failed(id, "the scheduler acknowledged none of the reports");
    } else {
        project.contact = {};
        project.contact_error.clear();
    }
    // The server will not send this again. A failure is dealt with where every failure to save is.
    (void)context_.save(Survives::a_power_cut);
}

void Contacts::take_account(Project& project, const SchedulerReply& reply) {
    if (reply.host_id) {
        project.host_id = *reply.host_id;
        project.rpc_seqno = 0;
    }
    if (reply.account) project.account = *reply.account;
    if (reply.account) record_credit(context_, project);
    if (reply.preferences) set_own_preferences(project, *reply.preferences);
    if (reply.links) project.links = *reply.links;
    if (reply.feeds) project.feeds = *reply.feeds;
    if (!reply.code_sign_key.empty()) project.code_sign_key = reply.code_sign_key;
    project.without_apps = reply.without_apps;
    project.ended = reply.ended;
    consider_web_preferences(context_,
                             {project.url, project.schedulers.front(), reply.web_preferences, project.account.venue});
    moves_.announced(project, reply.master_url);
}

void Contacts::take_messages(const Project& project, const Call& call, const SchedulerReply& reply) {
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
        context_.say(project.id, message.text, message.notice ? Severity::notice : Severity::info);
    }
    for (const std::string& problem : reply.problems) context_.say(project.id, problem, Severity::error);
}

void Contacts::take_mail(Project& project, const Call& call, const SchedulerReply& reply) {
    for (const Trickle& trickle : reply.trickles) mail_.deliver(project.id, trickle);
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

void Contacts::weigh_answer(Project& project, const Call& call, const std::map<VersionId, int>& received) {
    const Forecast outlook = forecast(context_.snapshot());
    const MonoTime now = context_.now().mono;
    const auto back_off = [&](Backoff& backoff) {
        backoff.until = now + no_work_backoff(++backoff.failures, context_.ports.random.uniform());
    };
    int total = 0;
    for (const auto& [resource, want] : call.wants) {
        bool any = false;
        bool unrestricted = false;
        for (const auto& [version, count] : received) {
            const auto drain = outlook.drains.find(version);
            if (drain == outlook.drains.end() || context_.version(version).spec.usage.resource != resource) continue;
            total += count;
            any = true;
            unrestricted |= !drain->second.restriction;
        }
        if (any) project.no_work.erase(resource);
        if (unrestricted) project.no_other_work.erase(resource);
        if (want.refusal || project.update_wanted) continue;
        if (!any) back_off(project.no_work[resource]);
        if (want.hoping_for_other && !unrestricted) back_off(project.no_other_work[resource]);
    }
    if (asks_for_work(call.wants) || total > 0)
        context_.say(project.id, fmt::format("Got {} new task{}", total, total == 1 ? "" : "s"));
}

}  // namespace holdfast
