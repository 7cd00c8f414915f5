// Questions to the user, and secrets read from the terminal or from standard input.
#include "api/base/text.h"
#include "api/os/terminal.h"
#include "api/os/this_process.h"
#include "client/programs/cli/commands.h"
#include "client/programs/shared/exit_status.h"
#include "client/programs/shared/terminal.h"

namespace holdfast::cli {
namespace {

constexpr std::size_t longest_line = 4096;

}  // namespace

Status ask_to_go_on(std::FILE* stream) {
    std::fputs("Go on? [y/N] ", stream);
    std::fflush(stream);
    const std::optional<std::string> line = read_input_line(longest_line);
    const std::string answer = to_lower(trim(decode_text(line.value_or(""))));
    if (answer == "y" || answer == "yes") return {};
    if (!line) print_line("", stream);
    return fail("nothing has been changed{}", line ? "" : "; --yes goes on without asking");
}

Result<std::string> read_secret(std::string_view what) {
    const bool hidden = is_terminal(stdin);
    const auto typed =
        hidden ? read_hidden_line(fmt::format("Enter {} (it is not shown): ", printable(what)), longest_line)
               : read_input_line(longest_line);
    std::string line = decode_text(typed.value_or(""));
    if (line.ends_with('\r')) line.pop_back();
    if (!trim(line).empty()) return line;
    return fail_with(Exit::usage, "nothing has been changed, since {} was not given{}", what,
                     hidden ? "" : " on standard input");
}

}  // namespace holdfast::cli
