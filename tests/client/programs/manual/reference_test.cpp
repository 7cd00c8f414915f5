// Writes the reference's tables from those in the code, and fails if a page has other ones. `./dev docs` saves them.
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "client/core/model/reason.h"
#include "client/formats/settings/settings_table.h"
#include "client/rpc/guirpc/operations.h"
#include "client/rpc/json/handlers.h"
#include "tests/support/child.h"
#include "tests/support/places.h"

namespace holdfast::test {
namespace {

using settings::Option;
using settings::Table;

// Markdown would take an element's name for HTML, and a bar for the end of a cell.
std::string cell(std::string_view text) {
    std::string out;
    bool in_code = false;
    for (const char c : text) {
        in_code = in_code != (c == '`');
        if (c == '|' || (c == '<' && !in_code)) out += '\\';
        out += c;
    }
    return out;
}

// In backquotes, and in lines of a readable length.
template <class Words>
std::string code_list(const Words& words, std::size_t width = 130) {
    std::string out;
    std::size_t line_start = 0;
    for (const auto& word : words) {
        if (word.empty()) continue;
        const bool full = out.size() - line_start > width;
        if (!out.empty()) out += full ? ",\n" : ", ";
        if (full) line_start = out.size();
        out += fmt::format("`{}`", word);
    }
    return out;
}

bool has_effect(const Option& option) {
    return !std::holds_alternative<settings::NoEffect>(option.target);
}

std::string default_of(const settings::Target& target) {
    if (const auto* value = std::get_if<bool*>(&target)) return **value ? "1" : "0";
    if (const auto* value = std::get_if<int*>(&target)) return std::to_string(**value);
    if (const auto* value = std::get_if<double*>(&target)) return fmt::format("{:g}", **value);
    if (const auto* value = std::get_if<std::string*>(&target)) return **value;
    const auto* value = std::get_if<std::optional<double>*>(&target);
    return value && **value ? fmt::format("{:g}", ***value) : "";
}

std::string range_of(const settings::Range& range) {
    const settings::Range any;
    std::string text = range.high != any.high ? fmt::format("{:g} to {:g}", range.low, range.high)
                       : range.low != any.low ? fmt::format("from {:g}", range.low)
                                              : "";
    if (range.zero_means != 0) text += fmt::format("{}0 means {:g}", text.empty() ? "" : "; ", range.zero_means);
    return text;
}

std::string settings_table(const Table& table) {
    std::string out = "| Element | Default | Range | Meaning |\n| --- | --- | --- | --- |\n";
    for (const Option& option : table) {
        if (!has_effect(option) || option.block == "proxy_info") continue;
        // Servers write these for the client's own use, and the page's text explains the venue.
        if (option.name == "source_project" || option.name == "mod_time" || option.name == "host_venue") continue;
        EXPECT_NE(option.meaning, "") << option.name << " needs a meaning in settings_table.cpp";
        const bool repeats = std::holds_alternative<std::vector<std::string>*>(option.target) ||
                             std::holds_alternative<settings::IgnoredCard>(option.target);
        out += fmt::format("| `{}`{} | {} | {} | {} |\n", option.name, repeats ? " *" : "", default_of(option.target),
                           range_of(option.range), cell(option.meaning));
    }
    return out;
}

template <class Record>
std::string settings_of() {
    Record defaults;
    return settings_table(settings::table_of(defaults));
}

std::string names_in_block(const Table& table, std::string_view block, bool with_effect) {
    std::vector<std::string_view> names;
    for (const Option& option : table) {
        if (option.block == block && has_effect(option) == with_effect) names.push_back(option.name);
    }
    return code_list(names);
}

std::string reasons() {
    std::string out = "| Code | Reason | What to do |\n| --- | --- | --- |\n";
    for (int index = 0; index <= static_cast<int>(Why::disk_full); ++index) {
        const auto why = static_cast<Why>(index);
        out += fmt::format("| `{}` | {} | {} |\n", name_of(why), cell(describe({why, "NAME"}, {})), cell(remedy(why)));
    }
    return out;
}

std::string routes() {
    std::string out = "| Route under `/api/v1/` | Parameters, or fields of the body |\n| --- | --- |\n";
    for (const web::Route& route : web::all_routes()) {
        out += fmt::format("| `{} {}` | {} |\n", route.method, route.path,
                           code_list(split(route.inputs, ' '), std::string::npos));
    }
    return out;
}

std::string gui_rpc_operations() {
    std::vector<std::string_view> names;
    for (const guirpc::Operation& operation : guirpc::all_operations()) names.push_back(operation.name);
    return code_list(names) + '\n';
}

std::string help_of(std::vector<std::string> words) {
    words.insert(words.begin(), program("holdfast"));
    words.emplace_back("--help");
    return run({words}).out;
}

// The command's own help, and then that of each command that it lists.
std::string commands(const std::vector<std::string>& call = {}) {
    const std::string help = help_of(call);
    std::string shown;
    std::string below;
    std::string_view heading;
    for (const std::string_view line : split(help, '\n')) {
        const std::string word(split(trim(line), ' ').front());
        if (line.ends_with(':') && !line.starts_with(' ')) heading = line;
        if (line.starts_with("  ") && line[2] >= 'a' && line[2] <= 'z' && heading != "Examples:" &&
            heading != "Positionals:") {
            std::vector<std::string> longer = call;
            longer.push_back(word);
            below += commands(longer);
        }
        const bool common = word == "-h,--help" || word == "--dir" || word == "--host" || word == "--password-file";
        if (call.size() > 1 && heading == "Examples:") break;  // they are those of the command above
        if (line.empty() && shown.ends_with("Options:\n")) shown.resize(shown.rfind("Options:\n"));
        if ((!common || call.empty()) && !(line.empty() && shown.ends_with("\n\n"))) shown.append(line).push_back('\n');
    }
    const std::string_view text = trim(shown);
    return fmt::format("## {}\n\n```\n{}\n```\n\n{}", trim("holdfast " + join(call, " ")),
                       text.ends_with("Options:") ? trim(text.substr(0, text.rfind('\n'))) : text, below);
}

std::string daemon_flags() {
    const std::string help = run({{program("holdfastd"), "--help"}}).out;
    return fmt::format("```\n{}```\n", help.substr(0, help.find("  --use_all_gpus")));
}

std::map<std::string, std::string> generated_blocks() {
    Settings all;
    std::string venue;
    const Table options = settings::table_of(all.options);
    const Table preferences = settings::table_of(all.preferences, venue);
    return {
        {"options", settings_table(options)},
        {"exclude_gpu", settings_of<Exclusion>()},
        {"proxy_info", names_in_block(options, "proxy_info", true) + '\n'},
        {"holdfast", settings_of<OwnOptions>()},
        {"device", settings_of<DeviceSetting>()},
        {"project", settings_of<settings::ProjectEntry>()},
        {"app_config", settings_of<AppConfig>()},
        {"app", settings_of<AppConfig::App>()},
        {"app_version", settings_of<AppConfig::Version>()},
        {"preferences", settings_table(preferences)},
        {"no_effect",
         fmt::format("- In `<options>`: {}.\n- In preferences: {}.\n", names_in_block(options, "options", false),
                     names_in_block(preferences, "global_preferences", false))},
        {"reasons", reasons()},
        {"routes", routes()},
        {"gui_rpc_operations", gui_rpc_operations()},
        {"commands", commands()},
        {"daemon_flags", daemon_flags()},
    };
}

TEST(Reference, ItsTablesAreThoseOfTheCode) {
    for (const auto& [name, text] : generated_blocks()) {
        const std::string mark = fmt::format("<!-- generated: {} -->\n", name);
        int places = 0;
        for (const Path& path : entries_of(data_file("../../docs/reference"))) {
            std::string page = slurp(path);
            if (!contains(page, mark)) continue;
            ++places;
            const std::size_t begin = page.find(mark) + mark.size();
            const std::size_t length = page.find("<!-- end -->", begin) - begin;
            if (std::getenv("HOLDFAST_WRITE_REFERENCE") != nullptr) {
                spit(path, page.replace(begin, length, text));
            } else {
                EXPECT_EQ(page.substr(begin, length), text) << path << " is out of date; run ./dev docs";
            }
        }
        EXPECT_EQ(places, 1) << name;
    }
}

}  // namespace
}  // namespace holdfast::test
