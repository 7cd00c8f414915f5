#include "client/core/engine/projects/global_prefs.h"

#include <algorithm>

#include "client/core/model/account_manager.h"
#include "client/core/ports/boinc_files.h"

namespace holdfast {
namespace {

// A site passes on what it was told by a host, so the source may be another project.
WebPreferences adopted(const Context& context, const PreferenceNews& news) {
    WebPreferences next = *news.preferences;
    if (next.source_project.empty()) {
        next.source_project = news.url;
        next.source_scheduler = news.scheduler;
    }
    // A date in the future would shut out every later change.
    next.mod_time = std::min(next.mod_time, unix_seconds(context.now().wall));
    next.venue.clear();
    for (const auto& [id, project] : context.state().projects) {
        if (same_project(project.url, next.source_project)) next.venue = project.account.venue;
    }
    return next;
}

}  // namespace

void load_web_preferences(Context& context) {
    auto kept = context.ports.boinc_files.web_preferences();
    // An empty block from a manager, once kept, would switch off what it does not name. This removes the file.
    if (kept && *kept && (*kept)->body.empty() && !(*kept)->source_project.empty() &&
        context.ports.boinc_files.keep(WebPreferences()))
        return;
    if (kept) context.web_preferences = std::move(*kept);
    if (!kept) context.log("The preferences will be fetched again, because of " + kept.error().message);
}

void consider_web_preferences(Context& context, PreferenceNews news) {
    const AccountManagerInfo& manager = context.state().client.manager;
    const std::optional<WebPreferences>& held = context.web_preferences;
    // Some managers send the block with nothing in it.
    const bool offered = news.preferences && !news.preferences->body.empty();
    const bool newer = offered && news.preferences->mod_time > (held ? held->mod_time : 0);
    const bool managed = has_login(manager) && held && same_project(held->source_project, manager.url);
    const bool from_manager = news.url == manager.url;
    const bool wins = manager.dynamic ? offered && from_manager : newer && (from_manager || !managed);
    if (!wins && !held) return;
    WebPreferences next = wins ? adopted(context, news) : *held;
    const bool from_source = same_project(next.source_project, news.url);
    if (from_source && news.venue) {
        next.venue = std::move(*news.venue);
    } else if (from_source && held && same_project(held->source_project, news.url)) {
        next.venue = held->venue;
    }
    const bool unchanged =
        held && next.body == held->body && next.venue == held->venue && next.source_project == held->source_project;
    if (unchanged && next.mod_time == held->mod_time) return;

    if (const Status kept = context.ports.boinc_files.keep(next); !kept) {
        return context.log("Could not keep the preferences from the web: " + kept.error().message, Severity::error);
    }
    if (!unchanged) {
        context.log(fmt::format("Using the preferences from {}{}", next.source_project,
                                next.venue.empty() ? "" : ", for the location " + next.venue));
    }
    context.web_preferences = std::move(next);
}

}  // namespace holdfast
