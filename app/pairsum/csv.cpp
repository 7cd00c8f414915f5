#include "app/pairsum/csv.h"

#include "app/pairsum/columns.h"
#include "app/pairsum/csv_table.h"

namespace holdfast::pairsum {
namespace {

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
    const auto columns = find_columns(*table, interaction);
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
