// Manual pages, in roff with the man macros.
#include <algorithm>

#include "api/base/text.h"
#include "api/base/version.h"
#include "client/programs/manual/outline.h"

namespace holdfast::manual {
namespace {

// Pasting from the page must give the characters that were meant, and no line may pass for a request.
std::string escaped(std::string_view text) {
    std::string out = text.starts_with('.') ? "\\&" : "";
    for (const char c : text) {
        switch (c) {
            case '\\': out += "\\e"; break;
            case '-': out += "\\-"; break;
            case '\'': out += "\\(aq"; break;
            case '`': out += "\\(ga"; break;
            case '"': out += "\\(dq"; break;
            case '~': out += "\\(ti"; break;
            default: out += c;
        }
    }
    return out;
}

std::string file_stem(std::string call) {
    std::replace(call.begin(), call.end(), ' ', '-');
    return call;
}

std::string paragraphs(std::string_view text) {
    std::string out;
    bool in_example = false;
    for (const std::string_view line : split(text, '\n')) {
        if (trim(line).empty()) continue;
        const bool example = line.starts_with(' ');
        if (!example || !in_example) out += fmt::format("{}.PP\n{}", in_example ? ".EE\n" : "", example ? ".EX\n" : "");
        out += escaped(trim(line)) + '\n';
        in_example = example;
    }
    return in_example ? out + ".EE\n" : out;
}

std::string parameter_list(const std::vector<Parameter>& parameters) {
    std::string out;
    for (const Parameter& parameter : parameters) {
        std::vector<std::string> forms;
        forms.reserve(parameter.flags.size());
        for (const std::string& flag : parameter.flags) forms.push_back("\\fB" + escaped(flag) + "\\fR");
        const std::string value = parameter.value.empty() ? "" : " \\fI" + escaped(parameter.value) + "\\fR";
        out += fmt::format(".TP\n{}\n{}\n", trim(join(forms, ", ") + value), escaped(parameter.meaning));
    }
    return out;
}

std::string synopsis(const Outline& command, const std::string& call) {
    return fmt::format("\\fB{}\\fR {}\n", escaped(call), escaped(command.usage));
}

// A program's commands have pages of their own.
std::string command_index(const Outline& program) {
    std::string out;
    std::string group;
    for (const Outline& command : program.commands) {
        if (std::exchange(group, command.group) != command.group) out += ".SS " + escaped(group) + '\n';
        out +=
            fmt::format(".TP\n.BR {} (1)\n{}\n", escaped(program.name + '-' + command.name), escaped(command.summary));
    }
    return out;
}

std::string verbs_in_full(const Outline& command, const std::string& call) {
    std::string out;
    for (const Outline& verb : command.commands) {
        out += fmt::format(".SS {}\n{}.PP\n{}\n{}", escaped(verb.name), synopsis(verb, call + ' ' + verb.name),
                           escaped(verb.summary), parameter_list(verb.parameters));
    }
    return out;
}

}  // namespace

std::string page_of(const Outline& command, const std::string& call, const std::vector<std::string>& see_also) {
    std::string title = file_stem(call);
    for (char& c : title) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
    // No date, so that two builds give the same bytes.
    std::string out =
        fmt::format(".TH {} 1 \"\" \"Holdfast {}\" \"Holdfast Manual\"\n.nh\n.ad l\n", escaped(title), version());
    out += fmt::format(".SH NAME\n{} \\- {}\n", escaped(file_stem(call)), escaped(command.summary));
    out += ".SH SYNOPSIS\n" + synopsis(command, call);
    if (!command.commands.empty())
        out += ".SH COMMANDS\n" + (call == command.name ? command_index(command) : verbs_in_full(command, call));
    out += ".SH OPTIONS\n" + parameter_list(command.parameters);
    for (const auto& [heading, text] : command.sections) out += fmt::format(".SH {}\n{}", heading, paragraphs(text));
    std::vector<std::string> references;
    references.reserve(see_also.size());
    for (const std::string& name : see_also) references.push_back("\\fB" + escaped(name) + "\\fR(1)");
    return out + ".SH SEE ALSO\n" + join(references, ", ") + '\n';
}

Status write_all(const Outline& program, const std::string& companion, const Path& directory) {
    std::vector<std::pair<Path, std::string>> files{
        {directory / "completions" / program.name, completion_of(program)},
        {directory / "man1" / (program.name + ".1"), page_of(program, program.name, {companion})}};
    for (const Outline& command : program.commands) {
        const std::string call = program.name + ' ' + command.name;
        files.emplace_back(directory / "man1" / (file_stem(call) + ".1"), page_of(command, call, {program.name}));
    }
    for (const auto& [path, text] : files) {
        if (Status made = make_directories(path.parent_path()); !made) return made;
        if (Status written = write_file(path, text); !written) return written;
    }
    return {};
}

}  // namespace holdfast::manual
