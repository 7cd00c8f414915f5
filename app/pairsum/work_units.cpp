#include "app/pairsum/work_units.h"

#include <algorithm>
#include <cmath>

#include "api/base/text.h"
#include "api/channel/job_plan.h"
#include "api/runtime/record.h"
#include "app/pairsum/npy.h"
#include "kernels/pairsum/summer.h"

namespace holdfast::pairsum {
namespace {

using kernels::pairsum::block_points;
using kernels::pairsum::Form;
using kernels::pairsum::tile_count;

constexpr const char* points_file = "points.npy";
constexpr const char* share_file = "share.bin";

constexpr std::uint64_t max_parts = 10'000;
// A smaller unit would be over, even on a CPU, before it was worth starting.
constexpr std::uint64_t min_unit_tiles = 4096;

std::string unit_name(Part part) {
    return fmt::format("part_{}", part.number);
}

PlannedUnit plan_unit(const Job& job, std::size_t points, Part part) {
    const auto n = static_cast<double>(points);
    const auto parts = static_cast<double>(parts_of(job.interaction));
    const double operations_per_pair = job.interaction == Interaction::wave ? 48 : 13;
    const double tiles = static_cast<double>(std::max<std::uint64_t>(tiles_of(part, points).count, 1));
    const auto gpu_bytes = static_cast<double>(kernels::pairsum::gpu_bytes_needed(points, job.interaction));
    return {
        .name = unit_name(part),
        .command_line = fmt::format("{} {} --kernel {} --k={} --precision {} --part {}/{}", points_file, share_file,
                                    name_of(job.interaction), job.k, name_of(job.precision), part.number, part.count),
        .fpops_estimate = tiles * block_points * block_points * operations_per_pair,
        .memory_bytes = 400e6 + 160 * n,  // most of it for a driver and its compiler
        .gpu_memory_bytes = gpu_bytes,
        .disk_bytes = 50e6 + (40 + 32 * parts) * n,  // the points, three checkpoints and the result
        .inputs = {{points_file, points_file}},
        .outputs = {{share_file, 4096 + 4 * parts * n}}};
}

// Reads what write_part wrote, and adds it to `sums`.
Status add_share(const Path& file, const std::string& identity, std::vector<double>& sums) {
    const auto bytes = read_file(file, runtime::largest_record_bytes);
    if (!bytes) return fail(bytes);
    const auto record = runtime::unseal(*bytes);
    if (!record) return fail("the result {} {}", to_utf8(file), record.error().message);
    if (record->identity != identity) {
        return fail("the result {} belongs to another job ({}), not to this one ({})", to_utf8(file), record->identity,
                    identity);
    }
    std::string_view payload = record->payload;
    double unit = 0;
    std::vector<float> share(sums.size());
    if (!runtime::take(payload, unit) || !runtime::take(payload, std::span(share)) || !payload.empty()) {
        return fail("the result {} has the wrong length", to_utf8(file));
    }
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += share[i] * unit;
    return {};
}

constexpr double accuracy = 1e-5;            // relative to the sum of the terms' magnitudes
constexpr double radians_at_accuracy = 9.0;  // from the centre; past this, single precision loses in proportion

double distance_from_centre(const Point& point) {
    return std::hypot(point.place[0], point.place[1], point.place[2]);
}

struct Mass {
    double weight = 0;
    double moment = 0;  // about the centre

    void add(const Mass& other) {
        weight += other.weight;
        moment += other.moment;
    }
};

// For each block, the mass of the points that these tiles pair it with.
std::vector<Mass> partners_of(const Problem& problem, TileRange tiles) {
    std::vector<Mass> own(problem.blocks());
    for (std::size_t i = 0; i < problem.points.size(); ++i) {
        const Point& point = problem.points[i];
        const double weight = std::hypot(point.weight[0], point.weight[1]);
        own[i / block_points].add({weight, weight * distance_from_centre(point)});
    }
    std::vector<Mass> partners(own.size());
    for (std::uint64_t number = tiles.first; number < tiles.first + tiles.count; ++number) {
        const auto [row, column] = kernels::pairsum::tile_at(number, own.size());
        partners[row].add(own[column]);
        if (column != row) partners[column].add(own[row]);
    }
    return partners;
}

// A bound on the sum of the magnitudes of one point's terms. It comes from the input, so no result can widen it.
double magnitudes_of(const Problem& problem, const Point& point, const Mass& partners) {
    const double sum = problem.form == Form::distance ? distance_from_centre(point) * partners.weight + partners.moment
                                                      : partners.weight;
    return sum * std::abs(problem.scale[0]);
}

}  // namespace

std::optional<Part> parse_part(std::string_view text) {
    const auto fields = split(text, '/');
    if (fields.size() != 2) return {};
    const std::uint64_t number = parse_integer(fields[0]).value_or(0);
    const std::uint64_t count = parse_integer(fields[1]).value_or(0);
    if (number < 1 || number > count || count > max_parts) return {};
    return Part{number, count};
}

TileRange tiles_of(Part part, std::size_t points) {
    const std::uint64_t first = tile_count(points) * (part.number - 1) / part.count;
    return {first, tile_count(points) * part.number / part.count - first};
}

std::string identity_of(const std::string& whole_job, Part part) {
    return fmt::format("{}, part {} of {}", whole_job, part.number, part.count);
}

// As floats in a unit that suits them: a share may be beyond the range of float32 although the sum is not.
Status write_part(const Path& file, const std::string& identity, std::span<const double> values) {
    double largest = 0;
    for (const double value : values) largest = std::max(largest, std::abs(value));
    const double unit = std::ldexp(1.0, std::clamp(std::ilogb(largest), -900, 1023) - 100);
    runtime::Record record{.identity = identity};
    runtime::append(record.payload, unit);
    for (const double value : values) runtime::append(record.payload, static_cast<float>(value / unit));
    return write_file(file, seal(record), Sync::yes);
}

Status split_job(const Job& job, const Path& directory, std::uint64_t wished_parts) {
    if (Status usable = check_output(job, job.out); !usable) return usable;
    const auto points = read_points(job, job.points);
    if (!points) return fail(points);
    if (const auto problem = prepare(job, *points); !problem) return fail(problem);

    const std::uint64_t count =
        std::clamp<std::uint64_t>(std::min(wished_parts, tile_count(points->size()) / min_unit_tiles), 1, max_parts);
    JobPlan plan;
    for (std::uint64_t number = 1; number <= count; ++number) {
        plan.units.push_back(plan_unit(job, points->size(), {number, count}));
    }
    return make_directories(directory)
        .and_then(
            [&] { return write_file(directory / points_file, points_as_npy(*points, job.interaction), Sync::yes); })
        .and_then([&] { return write_file(directory / job_plan_file, write_job_plan(plan), Sync::yes); });
}

Result<std::string> join(const Job& job, const Path& directory) {
    if (const Status usable = check_output(job, job.out); !usable) return fail(usable);
    const auto plan = read_file(directory / job_plan_file, largest_job_plan_bytes).and_then(read_job_plan);
    if (!plan) return fail(plan);
    // The submitter's own file may have changed or gone by now.
    Job submitted = job;
    submitted.points = directory / points_file;
    const auto points = read_points(submitted, submitted.points);
    if (!points) return fail(points);

    const std::string whole_job = identity_of(job, *points);
    std::vector<double> sums(points->size() * parts_of(job.interaction));
    for (Part part{1, plan->units.size()}; part.number <= part.count; ++part.number) {
        const Path file = directory / job_results_directory / unit_name(part) / share_file;
        if (const Status added = add_share(file, identity_of(whole_job, part), sums); !added) return fail(added);
    }
    if (const Status written = write_results(job, job.out, sums); !written) return fail(written);
    return fmt::format("Wrote {} sums to {}.", points->size(), to_utf8(job.out));
}

Status compare(const Job& job, Part part, const Path& one, const Path& other) {
    auto points = read_points(job, job.points);
    if (!points) return fail(points);
    const std::string identity = identity_of(identity_of(job, *points), part);
    const auto problem = prepare(job, std::move(*points));
    if (!problem) return fail(problem);

    std::vector<double> first(problem->points.size() * problem->parts());
    std::vector<double> second(first.size());
    if (Status read = add_share(one / job.out, identity, first); !read) return read;
    if (Status read = add_share(other / job.out, identity, second); !read) return read;

    const bool coarse = job.precision == Precision::single && problem->form == Form::wave;
    const double tolerance = 2 * accuracy * (coarse ? std::max(1.0, problem->radius / radians_at_accuracy) : 1);
    const std::vector<Mass> partners = partners_of(*problem, tiles_of(part, problem->points.size()));
    for (std::size_t i = 0; i < first.size(); ++i) {
        const std::size_t point = i / problem->parts();
        const double magnitudes = magnitudes_of(*problem, problem->points[point], partners[point / block_points]);
        for (const double value : {first[i], second[i]}) {
            if (std::abs(value) <= (1 + tolerance) * magnitudes) continue;
            return fail("a result has {} for point {}, whose terms add up to {} at most", value, point + 1, magnitudes);
        }
        if (std::abs(first[i] - second[i]) > tolerance * magnitudes) {
            return fail("the results differ at point {}: {} and {}", point + 1, first[i], second[i]);
        }
    }
    return {};
}

}  // namespace holdfast::pairsum
