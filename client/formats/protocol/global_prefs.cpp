#include "client/formats/protocol/global_prefs.h"

#include "api/base/text.h"
#include "client/formats/protocol/reply_limits.h"
#include "xml/reader.h"

namespace holdfast {

Result<WebPreferences> read_web_preferences(std::string_view bytes) {
    if (bytes.size() > largest_kept_block) return fail("they are larger than {} KiB", largest_kept_block >> 10);
    const auto document = xml::Document::parse(bytes);
    if (!document) return fail("{}", document.error().message);
    const xml::Element root = document->top().child("global_preferences");
    if (!root) return fail("<global_preferences> is missing");
    for (const xml::Repair& repair : document->repairs()) {
        if (!repair.harmless() && repair.kind != xml::Repair::Kind::stray_text)
            return fail("{}", printable(repair.message));
    }
    WebPreferences preferences{.source_project = root.text("source_project"),
                               .source_scheduler = root.text("source_scheduler"),
                               .venue = root.text("host_venue"),
                               .mod_time = root.real("mod_time").value_or(0)};
    for (const xml::Element child : root.children()) {
        const std::string_view name = child.name();
        if (name == "source_project" || name == "source_scheduler" || name == "host_venue" || name == "mod_time") {
            continue;
        }
        preferences.body.append(child.outer()).push_back('\n');
    }
    return preferences;
}

void write_web_preferences(xml::Writer& out, const WebPreferences& preferences, WithVenue venue) {
    out.open("global_preferences");
    out.text("source_project", preferences.source_project);
    out.text("source_scheduler", preferences.source_scheduler);
    if (venue == WithVenue::yes && !preferences.venue.empty()) out.text("host_venue", preferences.venue);
    out.raw(fmt::format("<mod_time>{:.0f}</mod_time>", preferences.mod_time));  // servers read it as an integer
    if (!preferences.body.empty()) out.raw(preferences.body);
    out.close();
}

}  // namespace holdfast
