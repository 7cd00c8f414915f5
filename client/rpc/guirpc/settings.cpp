// The operations on settings. They only translate: formats/settings reads and writes the text.
#include "api/base/text.h"
#include "client/formats/protocol/preference_blocks.h"
#include "client/formats/settings/file_names.h"
#include "client/formats/settings/reader.h"
#include "client/formats/settings/writer.h"
#include "client/rpc/guirpc/operations.h"

namespace holdfast::guirpc {
namespace {

struct Place {
    std::string path;
    std::string_view absent;  // the error when there is no such file; empty if that is none
};

Result<Place> place_of(const Call& call, SettingsFile file) {
    switch (file) {
        case SettingsFile::cc_config: return Place{"cc_config.xml"};
        case SettingsFile::web_preferences: return Place{"global_prefs.xml", "no prefs file"};
        case SettingsFile::local_preferences: return Place{"global_prefs_override.xml", "no prefs override file"};
        case SettingsFile::app_config: break;
    }
    const Project* const project = call.backend.control.find_project(call.request.text("url"));
    if (project == nullptr) return fail("No such project");
    return Place{app_config_path(*project), "app_config.xml not found"};
}

Status write_file_text(Call& call, SettingsFile file) {
    const auto place = place_of(call, file);
    if (!place) return fail(place);
    const auto text = call.backend.files.read(place->path);
    if (!text) return fail(text);
    if (text->empty() && !place->absent.empty()) return fail("{}", place->absent);
    if (file != SettingsFile::web_preferences)
        return write_as_understood(call.out, place->path, *text, call.backend.control.settings().options);
    const std::string venue = venue_in_force(call.backend.files.read("global_prefs_override.xml").value_or(""), *text);
    Preferences preferences;
    if (!read_global_preferences(*text, venue, preferences).understood) return fail("{} cannot be read", place->path);
    write_global_preferences(call.out, preferences);
    return {};
}

Status replace_file(Call& call, SettingsFile file) {
    const auto place = place_of(call, file);
    if (!place) return fail(place);
    const std::string_view root = root_element_of(place->path);
    const xml::Element body = call.request.child(root);
    // An empty request removes the file, so one that was cut off or misnamed must not pass for it.
    const xml::Element first = call.request.first_child();
    const bool only_url = file == SettingsFile::app_config && first.name() == "url" && !first.next_sibling();
    const bool empty = only_url || trim(call.request.inner()).empty();
    if (!call.request.closed() || (body ? !body.closed() : !empty)) {
        return fail("The request holds no whole <{}>, so {} stays as it is", root, place->path);
    }
    const std::string_view text = file == SettingsFile::app_config ? body.outer() : trim(call.request.inner());
    // The stock Manager drops comments, and settings that it does not know.
    return call.backend.files.write(place->path, body ? std::string(text) + '\n' : "", /*keep_previous=*/true);
}

}  // namespace

void get_file(Call& call, SettingsFile file) {
    if (const Status written = write_file_text(call, file); !written) write_error(call.out, written.error().message);
}

void set_file(Call& call, SettingsFile file) {
    write_outcome(call.out, replace_file(call, file));
}

void read_files(Call& call) {
    call.backend.files.read_again();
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
