#include "client/core/engine/projects/global_prefs.h"

#include <algorithm>

#include "client/core/model/account_manager.h"

namespace holdfast {

// A site passes on what it was told by a host, so the source may be another project.
WebPreferences GlobalPrefs::adopted(const OfferedPrefs& offer) const {
    WebPreferences next = *offer.preferences;
    if (next.source_project.empty()) {
        next.source_project = offer.url;
        next.source_scheduler = offer.scheduler;
    }
    // A date in the future would shut out every later change.
    next.mod_time = std::min(next.mod_time, unix_seconds(clock_.now().wall));
    next.venue.clear();
    for (const auto& [id, project] : state_.projects()) {
        if (same_project(project.url, next.source_project)) next.venue = project.account.venue;
    }
    return next;
}

void GlobalPrefs::load() {
    auto kept = boinc_files_.web_preferences();
    // An empty block from a manager, once kept, would switch off what it does not name. This removes the file.
    if (kept && *kept && (*kept)->body.empty() && !(*kept)->source_project.empty() &&
        boinc_files_.keep(WebPreferences()))
        return;
    if (kept) current_ = std::move(*kept);
    if (!kept) log_.write("The preferences will be fetched again, because of " + kept.error().message);
}

void GlobalPrefs::consider(OfferedPrefs offer) {
    const AccountManagerInfo& manager = state_.client().manager;
    const std::optional<WebPreferences>& held = current_;
    // Some managers send the block with nothing in it.
    const bool offered = offer.preferences && !offer.preferences->body.empty();
    const bool newer = offered && offer.preferences->mod_time > (held ? held->mod_time : 0);
    const bool managed = has_login(manager) && held && same_project(held->source_project, manager.url);
    const bool from_manager = offer.url == manager.url;
    const bool wins = manager.dynamic ? offered && from_manager : newer && (from_manager || !managed);
    if (!wins && !held) return;
    WebPreferences next = wins ? adopted(offer) : *held;
    const bool from_source = same_project(next.source_project, offer.url);
    if (from_source && offer.venue) {
        next.venue = std::move(*offer.venue);
    } else if (from_source && held && same_project(held->source_project, offer.url)) {
        next.venue = held->venue;
    }
    const bool unchanged =
        held && next.body == held->body && next.venue == held->venue && next.source_project == held->source_project;
    if (unchanged && next.mod_time == held->mod_time) return;

    if (const Status kept = boinc_files_.keep(next); !kept) {
        return log_.write("Could not keep the preferences from the web: " + kept.error().message, Severity::error);
    }
    if (!unchanged) {
        log_.write(fmt::format("Using the preferences from {}{}", next.source_project,
                               next.venue.empty() ? "" : ", for the location " + next.venue));
    }
    current_ = std::move(next);
}

}  // namespace holdfast
