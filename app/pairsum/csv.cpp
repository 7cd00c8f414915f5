// In order: numbers as spreadsheets write them in any country, which column is which, the table in a file, its points.
#include "app/pairsum/csv.h"

#include <csv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "api/base/text.h"
#include "app/pairsum/columns.h"
#include "xml/spaces.h"

namespace holdfast::pairsum {
namespace {

struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells;  // trimmed, and without empty ones at the end
};

struct Table {
    char separator = ',';
    std::optional<Row> header;         // only one that names x, y and z
    std::vector<std::string> caption;  // the line just above the first row, if there is one
    std::vector<Row> rows;             // at least one
};

constexpr std::string_view digits = "0123456789";
constexpr std::size_t longest_number = 2000;  // any double can be written out in full in fewer characters

// A cell's value with either decimal mark. The other mark may then separate the thousands.
struct Readings {
    std::optional<double> with_point;
    std::optional<double> with_comma;

    // 1.234 and 1,234 have two values.
    bool ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};

// Spells a minus as '-', and any space or apostrophe as ' '.
std::string in_ascii(std::string_view cell) {
    constexpr std::array<std::pair<std::string_view, char>, 4> signs{
        {{"\u2212", '-'}, {"\u2013", '-'}, {"\u2019", ' '}, {"'", ' '}}};
    std::string plain;
    while (!cell.empty()) {
        const auto sign = std::ranges::find_if(signs, [&](auto s) { return cell.starts_with(s.first); });
        const std::size_t space = xml::space_length(cell);
        plain += sign != signs.end() ? sign->second : space > 0 ? ' ' : cell.front();
        cell.remove_prefix(sign != signs.end() ? sign->first.size() : std::max<std::size_t>(space, 1));
    }
    return std::string(trim(plain));
}

// Removes thousands separators, if they are all in the right places.
bool ungroup(std::string& number, char mark) {
    const std::size_t first = number.find_first_not_of("+-");
    std::size_t at = number.find_first_not_of(digits, first);
    if (at == std::string::npos || (number[at] != mark && number[at] != ' ')) return true;
    if (at == first || at > first + 3 || number[first] == '0') return false;
    for (const char used = number[at]; at < number.size() && number[at] == used; at += 3) {
        number.erase(at, 1);
        if (std::min(number.find_first_not_of(digits, at), number.size()) != at + 3) return false;
    }
    return number.find_first_of("eE") == std::string::npos;
}

std::optional<double> read_number(std::string number, char decimal, char thousands) {
    if (!ungroup(number, thousands) || number.find(thousands) != std::string::npos) return {};
    std::ranges::replace(number, decimal, '.');
    return parse_real(number);
}

Readings readings_of(std::string_view cell) {
    if (cell.size() > longest_number) return {};
    const bool plain = std::ranges::all_of(cell, [](char c) { return c >= '+' && c <= 'z'; });
    const std::string number = plain ? std::string(cell) : in_ascii(cell);
    return {read_number(number, '.', ','), read_number(number, ',', '.')};
}

// "nan", "-inf", "1e999"
bool is_not_finite(std::string_view cell) {
    std::string number = in_ascii(cell.substr(cell.starts_with('+') ? 1 : 0));
    std::ranges::replace(number, ',', '.');
    double value = 0;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    return end == number.data() + number.size() && (error == std::errc::result_out_of_range || !std::isfinite(value));
}

bool resembles_number(const std::string& cell) {
    const Readings readings = readings_of(cell);
    return readings.with_point || readings.with_comma || is_not_finite(cell);
}

// The first five are the columns of a point.
enum Role : std::size_t { x, y, z, real, imaginary, label, unknown };

std::string letters_of(std::string_view name) {
    std::string letters;
    for (const char c : to_lower(name)) {
        if (std::isalnum(static_cast<unsigned char>(c)) != 0) letters += c;
    }
    return letters;
}

Role role_of_letters(const std::string& letters) {
    constexpr std::array<std::string_view, unknown> names{
        " x posx xpos xcoord ",
        " y posy ypos ycoord ",
        " z posz zpos zcoord ",
        " b br bre breal reb realb re real w weight ",
        " bi bim bimag bimaginary imb imagb im imag imaginary ",
        " id index idx no nr row point name label note notes comment unnamed0 "};
    for (std::size_t role = 0; role < names.size(); ++role) {
        if (contains(names[role], " " + letters + " ")) return static_cast<Role>(role);
    }
    return unknown;
}

Role role_of(std::string_view name) {
    if (name.empty() || name == "#") return label;
    const Role whole = role_of_letters(letters_of(name));  // "b (imag)"
    return whole != unknown ? whole
                            : role_of_letters(letters_of(name.substr(0, name.find_first_of("([/"))));  // "x [m]"
}

struct Columns {
    std::vector<std::size_t> places;  // of x, y, z, b and perhaps the imaginary part of b
    std::size_t width = 0;            // the most cells that a row may have
};

// For each column of the header.
std::vector<bool> columns_with_a_number(const Table& table) {
    std::vector<bool> found(table.header->cells.size());
    for (const Row& row : table.rows) {
        for (std::size_t column = 0; column < std::min(found.size(), row.cells.size()); ++column) {
            if (!found[column]) found[column] = resembles_number(row.cells[column]);
        }
    }
    return found;
}

Result<Columns> by_name(const Table& table, Interaction interaction) {
    const Row& header = *table.header;
    std::array<std::optional<std::size_t>, label> found;
    std::vector<std::size_t> others;
    const std::vector<bool> holds_a_number = columns_with_a_number(table);
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
        const Role role = role_of(header.cells[column]);
        if (role == unknown && holds_a_number[column]) others.push_back(column);
        if (role >= label) continue;
        if (found[role]) return fail("line {}: two columns could be {}", header.line, column_names[role]);
        found[role] = column;
    }
    if (!found[real] && others.size() == 1) found[real] = std::exchange(others, {}).front();
    if (!found[real]) return fail("line {}: no column is named b, and {}", header.line, columns_wanted(interaction));
    if (found[imaginary] && interaction == Interaction::distance) {
        return fail("line {}: the column \"{}\" holds imaginary parts, but {}", header.line,
                    header.cells[*found[imaginary]], columns_wanted(interaction));
    }
    if (!found[imaginary] && !others.empty() && interaction == Interaction::wave) {
        return fail("line {}: if the column \"{}\" is the imaginary part of b, name it b_imag; if not, remove it",
                    header.line, header.cells[others.front()]);
    }
    Columns columns{.width = header.cells.size()};
    for (const auto& place : found) {
        if (place) columns.places.push_back(*place);
    }
    return columns;
}

Result<Columns> by_position(const Table& table, Interaction interaction) {
    const Row& first = table.rows.front();
    // A table that does not start in a sheet's first column has empty cells on its left.
    std::size_t margin = first.cells.size();
    for (const Row& row : table.rows) {
        const auto filled = std::ranges::find_if(row.cells, [](const auto& c) { return !c.empty(); });
        margin = std::min<std::size_t>(margin, filled - row.cells.begin());
    }
    // A column that numbers the rows must not pass for x.
    if (table.caption.size() == first.cells.size() && role_of(table.caption[margin]) == label) ++margin;
    const std::size_t count = first.cells.size() - margin;
    if (count < 4 || count > 3 + parts_of(interaction)) {
        return fail("line {}: there are {} values, but {}{}", first.line, count, columns_wanted(interaction),
                    count > 5 && table.separator == ',' ? "; with decimal commas, separate values by semicolons" : "");
    }
    Columns columns{.width = first.cells.size()};
    for (std::size_t place = margin; place < columns.width; ++place) columns.places.push_back(place);
    return columns;
}

// Whether a line is a header with x, y and z in it.
bool names_axes(const std::vector<std::string>& cells) {
    std::array<bool, unknown + 1> seen{};
    for (const std::string& cell : cells) seen[role_of(cell)] = true;
    return seen[x] && seen[y] && seen[z];
}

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
        const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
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
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, resembles_number));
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
    return std::ranges::any_of(cells, is_length) && std::ranges::none_of(cells, resembles_number);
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

// Passes over titles, a row of units, blank lines, # comments and repeats of the header.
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
    auto line = std::ranges::find_if(lines, [&](const Line& candidate) {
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

struct Cell {
    std::size_t line;
    std::size_t column;  // of a point
    std::string_view text;
    Readings readings;
};

Failure fail_at(const Cell& cell, std::string_view cause) {
    return fail("line {}: {} is \"{}\", {}", cell.line, column_names[cell.column], cell.text.substr(0, 40), cause);
}

// Row by row, each with at least one reading.
Result<std::vector<Cell>> read_cells(const Table& table, const Columns& columns) {
    std::vector<Cell> cells;
    cells.reserve(table.rows.size() * columns.places.size());
    for (const Row& row : table.rows) {
        if (row.cells.size() > columns.width) {
            return fail("line {}: there are {} values, but line {} has {}", row.line, row.cells.size(),
                        table.header ? table.header->line : table.rows.front().line, columns.width);
        }
        for (std::size_t column = 0; column < columns.places.size(); ++column) {
            const std::size_t place = columns.places[column];
            if (place >= row.cells.size() || row.cells[place].empty()) {
                return fail("line {}: {} is missing", row.line, column_names[column]);
            }
            const Cell cell{row.line, column, row.cells[place], readings_of(row.cells[place])};
            if (!cell.readings.with_point && !cell.readings.with_comma) {
                return fail_at(cell, is_not_finite(cell.text) ? "which is not finite or is out of range"
                                                              : "which is not a number");
            }
            cells.push_back(cell);
        }
    }
    return cells;
}

// The file's decimal mark, from the cells that can be read in only one way.
Result<char> find_decimal_mark(const std::vector<Cell>& cells, char separator) {
    const Cell* witness = nullptr;
    bool groups_thousands = false;
    for (const Cell& cell : cells) {
        if (cell.readings.with_point && cell.readings.with_comma) continue;
        if (witness == nullptr) witness = &cell;
        if (cell.readings.with_point.has_value() != witness->readings.with_point.has_value()) {
            return fail_at(cell, fmt::format("but \"{}\" on line {} has the other decimal mark; use one throughout",
                                             witness->text, witness->line));
        }
        groups_thousands |= cell.text.find(cell.readings.with_point ? ',' : '.') != std::string_view::npos;
    }
    // Semicolons are what spreadsheets use where the comma is the decimal mark.
    const char mark = (witness != nullptr ? witness->readings.with_comma.has_value() : separator == ';') ? ',' : '.';
    for (const Cell& cell : cells) {
        if (!groups_thousands && cell.readings.ambiguous() && cell.text.find(mark) == std::string_view::npos) {
            return fail_at(cell,
                           fmt::format("which could be {} or {}; say which with --decimal point or --decimal comma",
                                       *cell.readings.with_point, *cell.readings.with_comma));
        }
    }
    return mark;
}

}  // namespace

Result<std::vector<Point>> read_csv(std::string_view bytes, Interaction interaction, std::optional<char> decimal_mark) {
    const auto table = read_table(bytes);
    if (!table) return fail(table);
    const auto columns = table->header ? by_name(*table, interaction) : by_position(*table, interaction);
    if (!columns) return fail(columns);
    const auto cells = read_cells(*table, *columns);
    if (!cells) return fail(cells);
    const Result<char> mark = decimal_mark ? *decimal_mark : find_decimal_mark(*cells, table->separator);
    if (!mark) return fail(mark);

    std::vector<Point> points;
    points.reserve(table->rows.size());
    for (const Cell& cell : *cells) {
        const std::optional<double> value = *mark == '.' ? cell.readings.with_point : cell.readings.with_comma;
        if (!value) return fail_at(cell, "which does not have the decimal mark that --decimal names");
        if (cell.column == 0) points.emplace_back();
        column_of(points.back(), cell.column) = *value;
    }
    return points;
}

std::string results_as_csv(std::span<const float> results, std::size_t parts) {
    std::string text;
    for (std::size_t i = 0; i < results.size(); ++i) {
        text += fmt::format("{}{}", results[i], (i + 1) % parts == 0 ? '\n' : ',');
    }
    return text;
}

}  // namespace holdfast::pairsum
