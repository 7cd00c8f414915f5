#include "api/os/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

#include "api/os/posix/files.h"

namespace holdfast {

Result<FileInfo> stream_info(int stream) {
    Fd borrowed(stream);
    Result<FileInfo> info = file_info(borrowed);
    borrowed.release();
    return info;
}

Result<Fd> duplicate_stream(int stream) {
    Fd copy(::fcntl(stream, F_DUPFD_CLOEXEC, standard_error + 1));
    if (!copy) return fail_errno("cannot duplicate descriptor {}", stream);
    return copy;
}

Status redirect_stream(int stream, const Fd& file) {
    return ::dup2(file.get(), stream) >= 0 ? Status() : fail_errno("cannot redirect descriptor {}", stream);
}

void open_closed_streams() {
    for (const int stream : {standard_input, standard_output, standard_error}) {
        if (::fcntl(stream, F_GETFD) < 0) Fd(::open("/dev/null", O_RDWR)).release();
    }
}

std::optional<int> terminal_rows(std::FILE* stream) {
    winsize size{};
    if (::ioctl(::fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return std::nullopt;
    return size.ws_row;
}

std::optional<std::string> read_input_line(std::size_t most_bytes) {
    std::string line;
    char byte = 0;
    ssize_t count = 0;
    while (line.size() < most_bytes && (count = ::read(standard_input, &byte, 1)) == 1 && byte != '\n') line += byte;
    if (count < 0 || (count == 0 && line.empty())) return std::nullopt;
    return line;
}

// Ctrl-C only interrupts the read, so that the terminal gets its echo back.
std::optional<std::string> read_hidden_line(const std::string& prompt, std::size_t most_bytes) {
    struct sigaction interrupt{};
    struct sigaction former_action{};
    interrupt.sa_handler = [](int /*number*/) {};
    ::sigaction(SIGINT, &interrupt, &former_action);
    termios former_modes{};
    ::tcgetattr(standard_input, &former_modes);
    termios hidden = former_modes;
    hidden.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    ::tcsetattr(standard_input, TCSANOW, &hidden);
    std::fputs(prompt.c_str(), stderr);
    std::optional<std::string> line = read_input_line(most_bytes);
    ::tcsetattr(standard_input, TCSANOW, &former_modes);
    ::sigaction(SIGINT, &former_action, nullptr);
    std::fputc('\n', stderr);
    return line;
}

}  // namespace holdfast
