// Points and results as CSV.
#pragma once

#include "app/pairsum/job.h"

namespace holdfast::pairsum {

// Takes the file as spreadsheets save it. It never guesses: where two readings are possible, it fails.
Result<std::vector<Point>> read_csv(std::string_view bytes, Interaction interaction,
                                    std::optional<char> decimal_mark = {});

// One line for each point and no header.
std::string results_as_csv(std::span<const float> results, std::size_t parts);

}  // namespace holdfast::pairsum
