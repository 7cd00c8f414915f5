#include "tests/differential/messages.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/base/text.h"
#include "xml/reader.h"

namespace holdfast::test {
namespace {

std::string label_of(xml::Element element) {
    static const std::set<std::string_view> repeated{"project",
                                                     "result",
                                                     "workunit",
                                                     "app",
                                                     "app_version",
                                                     "file_info",
                                                     "file_ref",
                                                     "file_transfer",
                                                     "ip_result",
                                                     "other_result",
                                                     "old_result",
                                                     "rsc_backoff_time",
                                                     "rsc_backoff_interval"};
    if (!repeated.contains(element.name())) return {};
    for (const char* key : {"name", "file_name", "result_name", "app_name", "master_url", "url"}) {
        if (element.child(key)) return fmt::format("[{}]", element.text(key));
    }
    return {};
}

// The same number is written in several ways.
std::string value_of(xml::Element element) {
    if (element.self_closing()) return "1";
    const auto number = element.real();
    return number ? fmt::format("{:.6g}", *number) : std::string(trim(element.text()));
}

void add(Elements& all, xml::Element parent, const std::string& prefix) {
    for (const xml::Element element : parent.children()) {
        std::string label = label_of(element);
        std::replace(label.begin(), label.end(), '/', '_');
        const std::string path = fmt::format("{}{}{}", prefix, element.name(), label);
        all.try_emplace(path, element.first_child() ? "" : value_of(element));
        add(all, element, path + '/');
    }
}

void add_unmatched(std::vector<Difference>& found, const Elements& in, const Elements& other, Difference::Kind kind) {
    for (const auto& [path, value] : in) {
        const std::size_t last = path.rfind('/');
        if (other.contains(path) || (last != std::string::npos && !other.contains(path.substr(0, last)))) continue;
        const bool stocks = kind == Difference::Kind::missing;
        found.push_back({kind, path, stocks ? value : "", stocks ? "" : value});
    }
}

}  // namespace

Elements elements_of(std::string_view message) {
    const auto document = xml::Document::parse(message, {.opaque = {"stderr_out", "body", "description"}}).value();
    Elements all;
    add(all, document.top(), "");
    return all;
}

std::string without_labels(std::string_view path) {
    std::string plain;
    bool inside = false;
    for (const char c : path) {
        inside |= c == '[';
        if (!inside) plain += c;
        inside &= c != ']';
    }
    return plain;
}

std::vector<Difference> differences(const Elements& stock, const Elements& ours) {
    std::vector<Difference> found;
    add_unmatched(found, stock, ours, Difference::Kind::missing);
    add_unmatched(found, ours, stock, Difference::Kind::extra);
    for (const auto& [path, value] : stock) {
        const auto other = ours.find(path);
        if (other != ours.end() && other->second != value)
            found.push_back({Difference::Kind::value, path, value, other->second});
    }
    return found;
}

bool is_among(std::string_view path, const std::set<std::string>& names) {
    const std::string plain = '/' + without_labels(path);
    return std::any_of(names.begin(), names.end(),
                       [&](const std::string& name) { return plain.ends_with('/' + name); });
}

}  // namespace holdfast::test
