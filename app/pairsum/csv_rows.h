// Finds the table in a CSV file: its separator, its header and its rows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/base/result.h"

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

}  // namespace holdfast::pairsum
