// A pair sum as the user asks for it: its points coming in, and its results going out.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/os/files.h"
#include "kernels/pairsum/problem.h"

namespace holdfast::pairsum {

using kernels::pairsum::Interaction;
using kernels::pairsum::Point;
using kernels::pairsum::Precision;
using kernels::pairsum::Problem;

struct Job {
    Path points;
    Path out;
    Interaction interaction = Interaction::distance;
    double k = 1;
    Precision precision = Precision::automatic;
    std::optional<char> decimal_mark;  // of a CSV file
};

std::string_view name_of(Interaction interaction);
std::string_view name_of(Precision precision);

// `file` is where job.points really is.
Result<std::vector<Point>> read_points(const Job& job, const Path& file);

Result<Problem> prepare(const Job& job, std::vector<Point> points);

// Tells this sum from any other, whatever form its points came in.
std::string identity_of(const Job& job, std::span<const Point> points);

// Finds what would make write_results fail, before any work is done. `file` is where job.out really is.
Status check_output(const Job& job, const Path& file);

// The values are point by point, with the real part first. An older file is replaced only by a complete one.
Status write_results(const Job& job, const Path& file, std::span<const double> values);

}  // namespace holdfast::pairsum
