#include "client/core/engine/projects/statistics.h"

#include "client/core/policy/resource_usage.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {

void add_to_totals(const Context& context, const Task& task, Seconds elapsed, Totals& totals) {
    const Usage usage = tuning_of(context.snapshot(), context.version(task.version)).usage;
    totals.elapsed += elapsed;
    totals.cpu_time += elapsed * usage.cpus;
    totals.cpu_operations += elapsed.count() * usage.cpus * context.host.cpu_flops;
    totals.card_time += elapsed * usage.cards;
    const auto& devices = context.state().devices;
    if (const auto card = task.home.empty() ? devices.end() : devices.find(task.home.front()); card != devices.end()) {
        totals.card_operations += elapsed.count() * usage.cards * card->second.card.peak_flops;
    }
}

void record_task_end(Context& context, const Task& task, bool succeeded) {
    Project& project = context.indexed.edit(task.project);
    ++(succeeded ? project.totals.succeeded : project.totals.failed);
    add_to_totals(context, task, task.saved.elapsed, project.totals);
    if (!succeeded) return;
    const double flops = context.version(task.version).spec.flops;
    const Seconds estimate(task.spec.fpops_estimate / (flops > 0 ? flops : context.host.cpu_flops));
    const Status logged = context.ports.boinc_files.log_job(project, task, estimate, context.now().wall);
    if (!logged) context.log(project.id, "Could not add to the job log: " + logged.error().message);
}

void record_report(Context& context, const Task& task) {
    constexpr std::size_t reports_kept = 2000;
    context.reported_lately.push_back({context.project(task.project).url, task.spec.name,
                                       context.version(task.version).spec.key.app, task.outcome->exit_status,
                                       task.saved, task.outcome->time, context.now().wall});
    if (context.reported_lately.size() > reports_kept) context.reported_lately.pop_front();
}

void record_credit(Context& context, Project& project) {
    const WallTime today = std::chrono::floor<std::chrono::days>(context.now().wall);
    const Account& account = project.account;
    std::vector<CreditDay>& history = project.credit_history;
    // Days are dropped by count, so that a clock that jumps ahead does not wipe the history.
    std::erase_if(history, [&](const CreditDay& credit) { return credit.day >= today; });
    history.push_back(
        {today, account.user_credit, account.user_recent_credit, account.host_credit, account.host_recent_credit});
    const auto surplus = std::ssize(history) - std::max(context.settings.options.save_stats_days, 1);
    if (surplus > 0) history.erase(history.begin(), history.begin() + surplus);
    const Status written = context.ports.boinc_files.write_statistics(project);
    if (!written) context.log(project.id, "Could not write the statistics: " + written.error().message);
}

}  // namespace holdfast
