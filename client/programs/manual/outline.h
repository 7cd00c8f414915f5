// A program's command line as plain data, from which its manual pages and its bash completion are written.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "api/os/files.h"

namespace holdfast::manual {

struct Parameter {
    std::vector<std::string> flags;  // "-n" and "--limit"; none for a positional word
    std::string value;               // what stands for its values, such as "DIR"; empty for a switch
    std::string meaning;
};

// Indented lines of a text are examples, and keep their layout.
using Section = std::pair<std::string, std::string>;  // heading and text

struct Outline {
    std::string name;
    std::string summary;
    std::string usage;  // what follows the name
    std::string group;  // among its siblings
    std::vector<Parameter> parameters;
    std::vector<Section> sections;
    std::vector<Outline> commands;
};

// `call` is what is typed to reach the command, such as "holdfast config".
std::string page_of(const Outline& command, const std::string& call, const std::vector<std::string>& see_also);
std::string completion_of(const Outline& program);

// Writes man1/NAME.1, man1/NAME-COMMAND.1 for each of its commands, and completions/NAME.
Status write_all(const Outline& program, const std::string& companion, const Path& directory);

}  // namespace holdfast::manual
