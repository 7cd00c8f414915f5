#include "tests/sim/internet.h"

#include <algorithm>

#include "tests/sim/breach.h"

namespace holdfast::sim {
namespace {

constexpr double card_flops = 1e13;

VersionKey key_of(const App& app) {
    return {app.name, "x86_64-pc-linux-gnu", 100, app.usage.on_cards() ? "cuda" : ""};
}

WorkRequest request_for(const SchedulerRequest& request, const Resource& resource) {
    for (const CardGroup& group : request.cards) {
        if (group.best.resource == resource) return group.request;
    }
    return resource == resource::cpu ? request.cpu : WorkRequest();
}

}  // namespace

std::string right_output(const std::string& task) {
    return "the result of " + task;
}

int Site::offered() const {
    int count = 0;
    for (const App& app : apps) count += app.tasks;
    return count;
}

int Site::valid() const {
    return static_cast<int>(std::count_if(reported.begin(), reported.end(), [&](const auto& entry) {
        const auto upload = uploads.find(entry.first + "_out");
        return entry.second.outcome.succeeded() && upload != uploads.end() &&
               upload->second == right_output(entry.first);
    }));
}

Site& Internet::site_at(const std::string& url) {
    for (auto& [root, site] : sites) {
        if (url.starts_with(root)) return site;
    }
    throw Breach("there is no site at " + url);
}

void Internet::fetch_master(const std::string& url, Done<Result<std::vector<std::string>>> done) {
    timeline_.effect();
    timeline_.tell(100ms, [=, this] {
        if (site_at(url).down) return done(fail("connection refused"));
        done(std::vector{url + "cgi"});
    });
}

void Internet::check_request(Site& site, const SchedulerRequest& request) {
    const auto& earlier = site.requests;
    require(earlier.empty() || request.project.host_id == 0 || earlier.back().project.host_id == 0 ||
                request.project.rpc_seqno >= earlier.back().project.rpc_seqno,
            "rpc_seqno went backwards");
    std::set<std::string> named;
    for (const HeldTask& task : request.held) named.insert(task.name);
    for (const ReportedTask& task : request.reported) {
        named.insert(task.name);
        const auto [first, added] = site.reported.emplace(task.name, task);
        require(first->second.outcome.succeeded() == task.outcome.succeeded(),
                "the report of " + task.name + " changed");
    }
    for (const std::string& task : site.listed)
        require(named.contains(task) || site.reported.contains(task), task + " was lost");
    site.listed = named;
    site.requests.push_back(request);
}

void Internet::offer(Site& site, const std::string& task, SchedulerReply& reply) {
    const App& app = site.apps.at(site.sent.at(task));
    const auto input = [&](const std::string& name) { reply.files.push_back({name, {site.url + name}}); };
    input(app.name);
    input(task + "_in");
    reply.files.push_back({.name = task + "_out", .upload_urls = {site.url + "upload"}});
    reply.versions.push_back({.key = key_of(app),
                              .usage = app.usage,
                              .flops = card_flops,
                              .files = {{.file_name = app.name, .main_program = true}}});
    const double fpops = app.duration.count() * card_flops;
    reply.tasks.push_back({{.name = task,
                            .deadline = timeline_.now().wall - timeline_.skew + app.deadline,
                            .fpops_estimate = fpops,
                            .fpops_bound = fpops * 1000,
                            .memory_bound_bytes = 1e8,
                            .disk_bound_bytes = 1e8,
                            .inputs = {{task + "_in"}},
                            .outputs = {{task + "_out"}}},
                           key_of(app)});
}

SchedulerReply Internet::answer(Site& site, const SchedulerRequest& request) {
    check_request(site, request);
    SchedulerReply reply{.request_delay = 7s, .preferences = ProjectPreferences{site.share}, .code_sign_key = "key"};
    if (request.project.host_id == 0) reply.host_id = 1;
    for (const ReportedTask& task : request.reported) {
        if (site.acknowledges) reply.acknowledged.push_back(task.name);
    }
    std::vector<int> sent(site.apps.size());
    for (const auto& [task, app] : site.sent) {
        ++sent[app];
        if (!site.listed.contains(task) && !site.reported.contains(task))
            offer(site, task, reply);  // its reply was lost
    }
    std::map<Resource, WorkRequest> left;
    for (bool sending = true; sending;) {
        sending = false;
        for (std::size_t index = 0; index < site.apps.size(); ++index) {
            const App& app = site.apps[index];
            WorkRequest& wanted =
                left.try_emplace(app.usage.resource, request_for(request, app.usage.resource)).first->second;
            const bool asked = request_for(request, app.usage.resource).work > 0s;
            if (sent[index] >= app.tasks || !asked || (wanted.work <= 0s && wanted.idle_instances <= 0)) continue;
            const double instances = app.usage.on_cards() ? app.usage.cards : app.usage.cpus;
            wanted.work -= app.duration * instances;
            wanted.idle_instances -= instances;
            const std::string task = fmt::format("{}_{}", app.name, sent[index]++);
            site.sent[task] = index;
            offer(site, task, reply);
            sending = true;
        }
    }
    if (site.edit_reply) site.edit_reply(reply);
    return reply;
}

void Internet::contact(const std::string& url, const SchedulerRequest& request, Done<Result<SchedulerReply>> done) {
    timeline_.effect();
    Site& site = site_at(url);
    Result<SchedulerReply> reply = fail("the reply was cut off");
    if (!site.down && timeline_.uniform() >= loss / 2) reply = answer(site, request);
    if (timeline_.uniform() < loss / 2) reply = fail("the reply was cut off");
    timeline_.tell(timeline_.between(50ms, 2s), [=] { done(reply); });
}

void Internet::transfer(FileId id, const std::string& url, const std::function<TransferEnd(Site&)>& act,
                        const Done<TransferEnd>& done) {
    timeline_.effect();
    transfers_[id] = ++last_transfer_;
    timeline_.tell(timeline_.between(20ms, 1s), [=, this, serial = last_transfer_] {
        if (!transfers_.contains(id) || transfers_.at(id) != serial) return;
        transfers_.erase(id);
        Site& site = site_at(url);
        done(site.down || timeline_.uniform() < loss ? TransferEnd{TransferEnd::How::transient, "connection reset"}
                                                     : act(site));
    });
}

void Internet::download(const Download& order, Done<TransferEnd> done) {
    transfer(
        order.id, order.url,
        [this, order](Site& site) -> TransferEnd {
            ++site.downloads[order.spec.name];
            bytes_down += download_bytes;
            if (site.file_faults.contains(order.spec.name))
                return {site.file_faults.at(order.spec.name), "it is not as described"};
            if (disk_.full) return {TransferEnd::How::transient, "No space left on device"};
            disk_.files[order.project_directory + "/" + order.spec.name] = "input";
            return {TransferEnd::How::done, {}, 5};
        },
        done);
}

void Internet::upload(const Upload& order, Done<TransferEnd> done) {
    transfer(
        order.id, order.url,
        [this, order](Site& site) -> TransferEnd {
            if (site.file_faults.contains(order.spec.name))
                return {site.file_faults.at(order.spec.name), "it is not wanted"};
            const auto file = disk_.files.find(order.project_directory + "/" + order.spec.name);
            require(file != disk_.files.end(), order.spec.name + " was deleted before it was uploaded");
            site.uploads[order.spec.name] = file->second;
            return {TransferEnd::How::done};
        },
        done);
}

}  // namespace holdfast::sim
