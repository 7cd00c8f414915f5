#include "client/rpc/guirpc/settings.h"

#include <algorithm>

#include "api/base/text.h"
#include "client/formats/protocol/preference_blocks.h"
#include "client/formats/settings/reader.h"
#include "client/formats/settings/writer.h"
#include "client/rpc/guirpc/reply.h"

namespace holdfast::guirpc {
namespace {

struct Place {
    std::string name;
    std::string_view root;
    std::string_view absent;  // the error when there is no such file; empty if that is none
};

Result<Place> place_of(const Call& call, SettingsFile file) {
    switch (file) {
        case SettingsFile::cc_config: return Place{"cc_config.xml", "cc_config"};
        case SettingsFile::web_preferences: return Place{"global_prefs.xml", "global_preferences", "no prefs file"};
        case SettingsFile::local_preferences:
            return Place{"global_prefs_override.xml", "global_preferences", "no prefs override file"};
        case SettingsFile::app_config: break;
    }
    const Project* const project = call.backend.control.find_project(call.request.text("url"));
    if (project == nullptr) return fail("No such project");
    return Place{fmt::format("projects/{}/app_config.xml", directory_name(project->url)), "app_config",
                 "app_config.xml not found"};
}

bool is_plain_name(std::string_view name) {
    const std::string lower = to_lower(name);
    return !name.empty() && lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
           lower.front() > '9' && !contains(lower, "unauthorized") && !contains(lower, "boinc_gui_rpc");
}

// A file as people write it would stop a strict parser, and a line scanner too.
void write_mended(xml::Writer& out, xml::Element element) {
    const std::string_view name = element.name();
    if (!is_plain_name(name)) return;
    if (!element.first_child()) return element.self_closing() ? out.flag(name) : out.text(name, element.text());
    const std::string_view label = element.attribute("name");
    label.empty() ? out.open(name) : out.open(name, "name", label);
    for (const xml::Element child : element.children()) write_mended(out, child);
    out.close();
}

// A manager sends all this back when it saves, so flags are left out, and what only BOINC would use is kept.
void write_cc_config(Call& call, std::string_view text, xml::Element root) {
    Options options;
    if (!read_cc_config(text, options).understood && !text.empty()) options = call.backend.control.settings().options;
    for (const std::string_view block : {"log_flags", "options"}) {
        call.out.open(block);
        if (block == "options") write_options(call.out, options);
        for (const xml::Element child : root.child(block).children()) {
            if (is_inert_option(block, child.name())) write_mended(call.out, child);
        }
        call.out.close();
    }
}

Status write_file_text(Call& call, SettingsFile file) {
    const auto place = place_of(call, file);
    if (!place) return fail(place);
    const auto text = call.backend.files.read(place->name);
    if (!text) return fail(text);
    if (text->empty() && !place->absent.empty()) return fail("{}", place->absent);
    if (file == SettingsFile::web_preferences) {
        Preferences preferences;
        const std::string local = call.backend.files.read("global_prefs_override.xml").value_or("");
        const std::string venue = venue_in_override(local);
        if (!read_global_preferences(*text, venue.empty() ? venue_in_override(*text) : venue, preferences).understood)
            return fail("{} cannot be read", place->name);
        write_global_preferences(call.out, preferences);
        return {};
    }
    const auto document = xml::Document::parse(decode_text(*text), {.opaque = {"cmdline"}});
    if (!document) return fail("{}: {}", place->name, document.error().message);
    call.out.open(place->root);
    if (file == SettingsFile::cc_config) {
        write_cc_config(call, *text, document->root());
        return {};
    }
    for (const xml::Element top : document->top().children()) {
        if (to_lower(top.name()) != place->root) {
            write_mended(call.out, top);
            continue;
        }
        for (const xml::Element child : top.children()) write_mended(call.out, child);
    }
    return {};
}

Status replace_file(Call& call, SettingsFile file) {
    const auto place = place_of(call, file);
    if (!place) return fail(place);
    const xml::Element body = call.request.child(place->root);
    // An empty request removes the file, so one that was cut off or misnamed must not pass for it.
    const xml::Element first = call.request.first_child();
    const bool only_url = file == SettingsFile::app_config && first.name() == "url" && !first.next_sibling();
    const bool empty = only_url || trim(call.request.inner()).empty();
    if (!call.request.closed() || (body ? !body.closed() : !empty)) {
        return fail("The request holds no whole <{}>, so {} stays as it is", place->root, place->name);
    }
    const std::string_view text = file == SettingsFile::app_config ? body.outer() : trim(call.request.inner());
    return call.backend.files.write(place->name, body ? std::string(text) + '\n' : "");
}

}  // namespace

void get_file(Call& call, SettingsFile file) {
    if (const Status written = write_file_text(call, file); !written) write_error(call.out, written.error().message);
}

void set_file(Call& call, SettingsFile file) {
    write_outcome(call.out, replace_file(call, file));
}

void read_files(Call& call) {
    call.backend.files.reload();
    call.out.flag("success");
}

void write_proxy(Call& call) {
    write_proxy_info(call.out, call.backend.services.proxy());
}

void set_proxy(Call& call) {
    const xml::Element info = call.request.child("proxy_info");
    if (!info) return write_error(call.out, "Missing proxy_info");
    write_outcome(call.out, call.backend.services.set_proxy(read_proxy_info(info)));
}

void set_language(Call& call) {
    write_outcome(call.out, call.backend.services.set_language(call.request.text("language")));
}

void set_host_info(Call& call) {
    const xml::Element info = call.request.child("host_info");
    if (!info) return write_error(call.out, "Missing host_info");
    HostLabels labels = call.backend.control.state().client.labels;
    const auto take = [&](std::string_view name, std::string& label) {
        if (const std::string text = info.text(name); !text.empty()) label = valid_utf8(text.substr(0, 200));
    };
    take("product_name", labels.product_name);
    take("os_name", labels.os_name);
    take("os_version", labels.os_version);
    take("domain_name", labels.domain_name);
    write_outcome(call.out, call.backend.services.set_host_labels(labels));
}

void reset_host_info(Call& call) {
    write_outcome(call.out, call.backend.services.set_host_labels({}));
}

}  // namespace holdfast::guirpc
