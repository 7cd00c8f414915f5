// Decides which column of a table is which.
#pragma once

#include "app/pairsum/csv_rows.h"
#include "app/pairsum/job.h"

namespace holdfast::pairsum {

struct Columns {
    std::vector<std::size_t> places;  // of x, y, z, b and perhaps the imaginary part of b
    std::size_t width = 0;            // the most cells that a row may have
};

// Whether a line is a header with x, y and z in it.
bool names_axes(const std::vector<std::string>& cells);

// By name if there is a header, else by position.
Result<Columns> find_columns(const Table& table, Interaction interaction);

}  // namespace holdfast::pairsum
