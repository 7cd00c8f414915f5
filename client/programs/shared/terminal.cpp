#include "client/programs/shared/terminal.h"

#include <algorithm>

#include "api/base/text.h"
#include "api/os/lookup.h"
#include "api/os/terminal.h"
#include "api/os/this_process.h"

namespace holdfast::cli {
namespace {

bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
}

std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, starts_character);
}

void put(std::string_view bytes, std::FILE* stream) {
    std::fwrite(bytes.data(), 1, bytes.size(), stream);
    std::fflush(stream);  // keeps stdout and stderr in order when they share a pipe
}

}  // namespace

bool can_redraw(std::FILE* stream) {
    return is_terminal(stream) && variable("TERM") != "dumb";
}

void print_line(std::string_view text, Colour colour) {
    if (colour == Colour::none || !can_redraw(stdout) || !variable("NO_COLOR").empty()) return print_line(text);
    put(fmt::format("\x1b[{}m{}\x1b[0m\n", static_cast<int>(colour), printable(text)), stdout);
}

void print_each(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) print_line(line);
}

void print_line(std::string_view text, std::FILE* stream) {
    put(printable(text) + '\n', stream);
}

void print_lines(std::string_view text, std::FILE* stream) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    if (text.empty()) return;
    for (const std::string_view line : split(text, '\n')) print_line(line, stream);
}

void print_json(const http::Json& json) {
    put(json.dump(2) + '\n', stdout);
}

std::vector<std::string> aligned(const std::vector<Row>& rows) {
    std::vector<std::size_t> widths;
    for (const Row& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(printable(row[i])));
    }
    std::vector<std::string> lines;
    for (const Row& row : rows) {
        std::string& line = lines.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string cell = printable(row[i]);
            if (widths[i] > 0) line.append(cell).append(widths[i] - width_of(cell) + 2, ' ');
        }
        line.erase(line.find_last_not_of(' ') + 1);
    }
    return lines;
}

void print_table(const std::vector<Row>& rows) {
    print_each(aligned(rows));
}

LiveLines::LiveLines(std::FILE* stream) : stream_(stream), on_terminal_(can_redraw(stream)) {}

void LiveLines::show(const std::vector<std::string>& lines) {
    if (!on_terminal_ || (lines.empty() && shown_ == 0)) return;
    // A line that wrapped, or scrolled off the top, could not be drawn over; so wrapping is off while they are drawn.
    const int rows = terminal_rows(stream_).value_or(0);
    std::string frame = shown_ > 0 ? fmt::format("\r\x1b[{}A", shown_) : "";
    shown_ = rows > 1 ? std::min<std::size_t>(lines.size(), rows - 1) : lines.size();
    frame += "\x1b[?7l";
    for (std::size_t i = 0; i < shown_; ++i) frame += "\x1b[K" + printable(lines[i]) + '\n';
    put(frame + "\x1b[?7h\x1b[J", stream_);
}

}  // namespace holdfast::cli
