#include "client/programs/cli/prompts.h"

#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "api/base/text.h"
#include "client/programs/shared/exit_status.h"
#include "client/programs/shared/terminal.h"

namespace holdfast::cli {
namespace {

constexpr std::size_t longest_line = 4096;

// Byte by byte, so that the rest stays for the next command of a script. Nothing at the end of the input, or a signal.
std::optional<std::string> read_line() {
    std::string line;
    char byte = 0;
    ssize_t count = 0;
    while (line.size() < longest_line && (count = ::read(STDIN_FILENO, &byte, 1)) == 1 && byte != '\n') line += byte;
    if (count < 0 || (count == 0 && line.empty())) return std::nullopt;
    if (line.ends_with('\r')) line.pop_back();
    return decode_text(line);
}

// Ctrl-C only breaks the read off meanwhile, so that the terminal gets its echo back.
class HiddenTyping {
public:
    HiddenTyping() {
        struct sigaction interrupt{};
        interrupt.sa_handler = [](int /*signal*/) {};
        ::sigaction(SIGINT, &interrupt, &former_action_);
        ::tcgetattr(STDIN_FILENO, &former_modes_);
        termios hidden = former_modes_;
        hidden.c_lflag &= ~static_cast<tcflag_t>(ECHO);
        ::tcsetattr(STDIN_FILENO, TCSANOW, &hidden);
    }
    HiddenTyping(const HiddenTyping&) = delete;
    HiddenTyping& operator=(const HiddenTyping&) = delete;
    ~HiddenTyping() {
        ::tcsetattr(STDIN_FILENO, TCSANOW, &former_modes_);
        ::sigaction(SIGINT, &former_action_, nullptr);
        std::fputc('\n', stderr);
    }

private:
    struct sigaction former_action_{};
    termios former_modes_{};
};

}  // namespace

bool input_is_terminal() {
    return ::isatty(STDIN_FILENO) == 1;
}

Status ask_to_go_on(std::FILE* stream) {
    std::fputs("Go on? [y/N] ", stream);
    std::fflush(stream);
    const std::optional<std::string> line = read_line();
    const std::string answer = to_lower(trim(line.value_or("")));
    if (answer == "y" || answer == "yes") return {};
    if (!line) print_line("", stream);
    return fail("nothing has been changed{}", line ? "" : "; --yes goes on without asking");
}

Result<std::string> read_secret(std::string_view what) {
    std::optional<HiddenTyping> hidden;
    if (input_is_terminal()) {
        hidden.emplace();
        fmt::print(stderr, "Enter {} (it is not shown): ", printable(what));
    }
    std::optional<std::string> line = read_line();
    if (line && !trim(*line).empty()) return std::move(*line);
    return fail_with(Exit::usage, "nothing has been changed, since {} was not given{}", what,
                     hidden ? "" : " on standard input");
}

}  // namespace holdfast::cli
