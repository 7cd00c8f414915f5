#include "client/core/model/project.h"

#include <algorithm>

#include "api/base/text.h"

namespace holdfast {
namespace {

std::string_view without_scheme(std::string_view url) {
    const auto mark = url.find("://");
    return mark == std::string_view::npos ? url : url.substr(mark + 3);
}

std::string identity(std::string_view url) {
    std::string text = to_lower(without_scheme(trim(url)));
    if (text.starts_with("www.")) text.erase(0, 4);
    while (text.ends_with('/')) text.pop_back();
    return text;
}

bool is_alphanumeric(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// A name such as 127.example.org is not one of these.
bool is_loopback(const std::string& host_and_port) {
    if (contains(host_and_port, "@")) return false;
    const std::string host = host_and_port.substr(0, host_and_port.rfind(':'));
    return host == "localhost" || host_and_port.starts_with("[::1]") ||
           (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos);
}

}  // namespace

Result<std::string> canonical_url(std::string_view url) {
    url = trim(url);
    const std::string_view rest = without_scheme(url);
    const std::string scheme = to_lower(url.substr(0, url.size() - rest.size()));
    if (!scheme.empty() && scheme != "http://" && scheme != "https://") {
        return fail("\"{}\" is not a project's address: it must start with http:// or https://", printable(url));
    }
    const std::string_view host = rest.substr(0, rest.find('/'));
    if (std::ranges::none_of(host, is_alphanumeric) ||
        std::ranges::any_of(rest, [](unsigned char c) { return c <= ' '; })) {
        return fail("\"{}\" is not a project's address", printable(url));
    }
    const std::string implied = is_loopback(to_lower(host)) ? "http://" : "https://";
    std::string text = (scheme.empty() ? implied : scheme) + to_lower(host) + '/';
    for (const auto part : split(rest.substr(host.size()), '/')) {
        if (!part.empty()) text.append(part).push_back('/');
    }
    return text;
}

bool same_project(std::string_view url, std::string_view other) {
    return url == other || identity(url) == identity(other);
}

bool is_known_as(const Project& project, std::string_view url) {
    const auto matches = [&](const std::string& own) { return !own.empty() && same_project(own, url); };
    return matches(project.url) || matches(project.moved_to) || std::ranges::any_of(project.former_urls, matches);
}

std::string directory_name(std::string_view url) {
    std::string name(without_scheme(url));
    for (char& c : name) {
        if (!is_alphanumeric(c) && c != '.' && c != '-') c = '_';
    }
    if (name.ends_with('_')) name.pop_back();
    return name;
}

}  // namespace holdfast
