// The steps of reading a CSV file: finding its table, deciding which column is which, and reading numbers as
// spreadsheets write them in any country.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/pairsum/job.h"

namespace holdfast::pairsum {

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

// Passes over titles, a row of units, blank lines, # comments and repeats of the header.
Result<Table> read_table(std::string_view bytes);

struct Columns {
    std::vector<std::size_t> places;  // of x, y, z, b and perhaps the imaginary part of b
    std::size_t width = 0;            // the most cells that a row may have
};

// Whether a line is a header with x, y and z in it.
bool names_axes(const std::vector<std::string>& cells);

// By name if there is a header, else by position.
Result<Columns> find_columns(const Table& table, Interaction interaction);

// A cell's value with either decimal mark. The other mark may then separate the thousands.
struct Readings {
    std::optional<double> with_point;
    std::optional<double> with_comma;

    // 1.234 and 1,234 have two values.
    bool ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};

Readings readings_of(std::string_view cell);

bool is_not_finite(std::string_view cell);  // "nan", "-inf", "1e999"
bool resembles_number(const std::string& cell);

}  // namespace holdfast::pairsum
