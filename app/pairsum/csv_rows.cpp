// Finds the table in a CSV file: its separator, its header and its rows.
#include <csv.h>

#include <algorithm>

#include "api/base/text.h"
#include "app/pairsum/csv_table.h"
#include "xml/spaces.h"

namespace holdfast::pairsum {
namespace {

// A comma can be inside a number and a space can be anywhere, so they come last.
constexpr std::string_view separators = ";\t|, ";

constexpr std::size_t longest_line = std::size_t{1} << 20;

class Splitter {
public:
    Splitter() { csv_init(&parser_, 0); }
    Splitter(const Splitter&) = delete;
    Splitter& operator=(const Splitter&) = delete;
    ~Splitter() { csv_free(&parser_); }

    // A line at a time, so that a stray quote cannot swallow the rows after it.
    std::vector<std::string> split(std::string_view line, char separator) {
        std::vector<std::string> cells;
        const auto add = [](void* text, std::size_t size, void* list) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(
                xml::trim_space({static_cast<const char*>(text), size}));
        };
        csv_set_delim(&parser_, separator);
        csv_parse(&parser_, line.data(), line.size(), add, nullptr, &cells);
        csv_fini(&parser_, add, nullptr, &cells);
        if (separator == ' ') std::erase(cells, "");
        while (!cells.empty() && cells.back().empty()) cells.pop_back();
        return cells;
    }

private:
    csv_parser parser_{};
};

struct Line {
    std::size_t number;
    std::string_view text;
};

std::vector<Line> lines_of(std::string_view text) {
    if (text.ends_with('\x1a')) text.remove_suffix(1);  // the end-of-file mark of old DOS programs
    std::vector<Line> lines;
    for (std::size_t number = 1; !text.empty(); ++number) {
        const auto end = std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
        const std::string_view line(text.begin(), end);
        if (!xml::trim_space(line).empty()) lines.push_back({number, line});
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    }
    return lines;
}

bool is_comment(std::string_view line) {
    // A spreadsheet's failed formula begins with # too.
    line = xml::trim_space(line);
    for (const char* failed : {"#N/A", "#NUM!", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NULL!", "#NV", "#WERT!"}) {
        if (line.starts_with(failed)) return false;
    }
    return line.starts_with('#');
}

// Generous, because a first row with a slip in it must give an error and not pass for a title.
bool looks_like_data(const std::vector<std::string>& cells, char separator) {
    const auto numbers = static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), resembles_number));
    if (separator == ' ') return numbers >= 3 && numbers + 1 >= cells.size();
    return cells.size() >= 3 && 2 * numbers >= cells.size();
}

// A row of missing values must not pass for one, so it takes a unit of length, and no number.
bool is_row_of_units(const std::vector<std::string>& cells) {
    const auto is_length = [](const std::string& cell) {
        const bool bracketed = cell.size() > 2 && (cell.front() == '(' || cell.front() == '[');
        const std::string unit = bracketed ? cell.substr(1, cell.size() - 2) : cell;
        return contains(" m km cm mm um \u00b5m nm pm \u00c5 in ft au pc kpc Mpc ", " " + unit + " ");
    };
    return std::any_of(cells.begin(), cells.end(), is_length) &&
           std::none_of(cells.begin(), cells.end(), resembles_number);
}

// The first separator that makes the line a row of data.
std::optional<char> separator_of(Splitter& splitter, std::string_view line) {
    for (const char separator : separators) {
        if (line.find(separator) != std::string_view::npos &&
            looks_like_data(splitter.split(line, separator), separator)) {
            return separator;
        }
    }
    return {};
}

}  // namespace

Result<Table> read_table(std::string_view bytes) {
    const std::string text = decode_text(bytes);
    if (text.find('\0') != std::string::npos) return fail("this is neither CSV text nor a .npy file");
    const std::vector<Line> lines = lines_of(text);
    for (const Line& each : lines) {
        if (each.text.size() > longest_line)
            return fail("line {}: it is longer than {} MiB", each.number, longest_line >> 20);
    }
    Splitter splitter;
    Table table;

    std::optional<char> separator;
    auto line = std::find_if(lines.begin(), lines.end(), [&](const Line& candidate) {
        return !is_comment(candidate.text) && (separator = separator_of(splitter, candidate.text));
    });
    if (!separator) return fail("there are no points in it: no line holds x, y, z and b");
    table.separator = *separator;
    if (line != lines.begin()) table.caption = splitter.split(std::prev(line)->text, *separator);

    // After a header that names the axes, every line must be a point.
    for (auto above = std::make_reverse_iterator(line); above != lines.rend() && !table.header; ++above) {
        std::string_view words = above->text;
        if (words.starts_with('#')) words.remove_prefix(1);  // as numpy.savetxt writes a header
        Row row{above->number, splitter.split(words, *separator)};
        if (!names_axes(row.cells)) continue;
        table.header = std::move(row);
        line = above.base();
    }

    for (; line != lines.end(); ++line) {
        if (is_comment(line->text)) continue;
        Row row{line->number, splitter.split(line->text, *separator)};
        if (row.cells.empty() || (table.header && row.cells == table.header->cells)) continue;
        if (table.rows.empty() && is_row_of_units(row.cells)) continue;
        table.rows.push_back(std::move(row));
    }
    if (table.rows.empty()) return fail("there are no points in it: no line holds x, y, z and b");
    return table;
}

}  // namespace holdfast::pairsum
