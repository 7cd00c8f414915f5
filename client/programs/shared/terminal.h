// Output for people. Everything that passes through here stays text, whoever wrote it.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "client/io/http/json.h"

namespace holdfast::cli {

bool can_redraw(std::FILE* stream);  // it is a terminal, and no dumb one

enum class Colour { none = 0, red = 31, yellow = 33 };

void print_line(std::string_view text, std::FILE* stream = stdout);
void print_line(std::string_view text, Colour colour);  // coloured only on a terminal, and not under NO_COLOR
void print_each(const std::vector<std::string>& lines);
void print_lines(std::string_view text, std::FILE* stream = stdout);  // line ends are kept
void print_json(const http::Json& json);

// As the last step of a command.
inline Status printed(const http::Json& json) {
    print_json(json);
    return {};
}

using Row = std::vector<std::string>;

std::vector<std::string> aligned(const std::vector<Row>& rows);
void print_table(const std::vector<Row>& rows);

// Lines that are redrawn in place. Shows nothing unless the stream is a terminal.
class LiveLines {
public:
    explicit LiveLines(std::FILE* stream);
    LiveLines(const LiveLines&) = delete;
    LiveLines& operator=(const LiveLines&) = delete;
    ~LiveLines() { clear(); }

    bool on_terminal() const { return on_terminal_; }
    void show(const std::vector<std::string>& lines);
    void clear() { show({}); }

private:
    std::FILE* stream_;
    bool on_terminal_;
    std::size_t shown_ = 0;
};

}  // namespace holdfast::cli
