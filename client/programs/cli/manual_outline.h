// Turns CLI11's definitions into an outline for the manual. Only main.cpp includes it, as CLI11 is slow to compile.
#pragma once

#include <CLI/CLI.hpp>

#include "api/base/text.h"
#include "client/programs/manual/outline.h"

namespace holdfast::cli {

inline manual::Parameter parameter_of(const CLI::Option& option) {
    manual::Parameter parameter{.meaning = option.get_description()};
    for (const std::string& name : option.get_snames()) parameter.flags.push_back("-" + name);
    for (const std::string& name : option.get_lnames()) parameter.flags.push_back("--" + name);
    if (option.get_items_expected_max() > 0)
        parameter.value = option.nonpositional() ? option.get_type_name() : option.get_name();
    return parameter;
}

// A line of the footer that is one capitalised phrase and a colon, such as "Examples:", opens a section.
inline std::vector<manual::Section> sections_of(const std::string& footer) {
    std::vector<manual::Section> sections;
    for (const std::string_view line : split(footer, '\n')) {
        if (line.ends_with(':') && !line.starts_with(' ') && !contains(line, ",")) {
            std::string heading(line.substr(0, line.size() - 1));
            for (char& c : heading) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
            sections.emplace_back(heading, "");
        } else if (!sections.empty()) {
            sections.back().second.append(line).push_back('\n');
        }
    }
    return sections;
}

inline manual::Outline outline_of(const CLI::App& app, const CLI::Formatter& format) {
    const std::string usage = format.make_usage(&app, "");
    manual::Outline outline{.name = app.get_name(),
                            .summary = app.get_description(),
                            .usage = std::string(trim(usage.substr(usage.find(':') + 1))),
                            .group = app.get_group(),
                            .sections = sections_of(app.get_footer())};
    for (const CLI::Option* option : app.get_options()) {
        if (!option->get_group().empty()) outline.parameters.push_back(parameter_of(*option));
    }
    for (const CLI::App* command : app.get_subcommands({})) {
        if (!command->get_group().empty()) outline.commands.push_back(outline_of(*command, format));
    }
    return outline;
}

}  // namespace holdfast::cli
