// Completion for bash. It needs nothing from the bash-completion package.
#include "api/base/text.h"
#include "client/programs/manual/outline.h"

namespace holdfast::manual {
namespace {

// The words so far are walked to find the command that they have reached. Where nothing is offered, bash offers files.
constexpr std::string_view script = R"(# bash completion for {0}, written from its command-line definitions.
_{0}_words() {{
    case $1 in
{1}    esac
}}

_{0}() {{
    local reached={0} word=${{COMP_WORDS[COMP_CWORD]}} commands flags valued at
    COMPREPLY=()
    _{0}_words "$reached"
    for ((at = 1; at < COMP_CWORD; at++)); do
        [[ ${{COMP_WORDS[at]}} != -- ]] || return 0
        if [[ " $valued " == *" ${{COMP_WORDS[at]}} "* ]]; then
            at=$((at + 1))
            [[ ${{COMP_WORDS[at]}} != = ]] || at=$((at + 1))
            ((at < COMP_CWORD)) || return 0
        elif [[ " $commands " == *" ${{COMP_WORDS[at]}} "* ]]; then
            reached+=" ${{COMP_WORDS[at]}}"
            _{0}_words "$reached"
        fi
    done
    [[ $word != -* ]] || commands=$flags
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
}}

complete -o default -F _{0} {0}
)";

void add_cases(const Outline& command, const std::string& call, std::string& cases) {
    std::vector<std::string> commands;
    std::vector<std::string> flags;
    std::vector<std::string> valued;
    commands.reserve(command.commands.size());
    for (const Outline& below : command.commands) commands.push_back(below.name);
    for (const Parameter& parameter : command.parameters) {
        flags.insert(flags.end(), parameter.flags.begin(), parameter.flags.end());
        if (!parameter.value.empty()) valued.insert(valued.end(), parameter.flags.begin(), parameter.flags.end());
    }
    cases += fmt::format("        '{}') commands='{}' flags='{}' valued='{}' ;;\n", call, join(commands, " "),
                         join(flags, " "), join(valued, " "));
    for (const Outline& below : command.commands) add_cases(below, call + ' ' + below.name, cases);
}

}  // namespace

std::string completion_of(const Outline& program) {
    std::string cases;
    add_cases(program, program.name, cases);
    return fmt::format(script, program.name, cases);
}

}  // namespace holdfast::manual
